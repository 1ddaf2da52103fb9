from concurrent.futures import ThreadPoolExecutor

import pytest
from cachetools import LRUCache

from pictopics.sources import parquet
from pictopics.sources.collect import collect
from pictopics.sources.items import FileItem
from tests.archives import write_parquet


@pytest.mark.parametrize(("budget", "n_kept"), [(10_000, 3), (5_000, 2), (100, 1)])
def test_threads_share_a_row_group_even_if_it_exceeds_the_cache(
    tmp_path, monkeypatch, budget, n_kept
):
    images = [bytes([row]) * 1000 for row in range(6)]
    cells = [(image, f"{row}.png") for row, image in enumerate(images)]
    items = collect(write_parquet(tmp_path / "rows.parquet", cells)).items
    monkeypatch.setattr(parquet, "CACHE_BYTES", budget)
    monkeypatch.setattr(parquet, "_groups", LRUCache(budget, parquet._groups.getsizeof))
    opened, open_file = [], FileItem.open
    monkeypatch.setattr(FileItem, "open", lambda file: opened.append(file) or open_file(file))
    for item, image in zip(items, images, strict=True):
        with ThreadPoolExecutor(1) as new_thread:
            assert new_thread.submit(item.read).result() == image
    assert len(opened) == 3
    assert len(parquet._groups) == n_kept
