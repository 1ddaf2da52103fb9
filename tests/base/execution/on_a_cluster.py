"""Tests on real Ray clusters. test_cluster.py runs them, cut off from the network."""

import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest
import ray
from ray.cluster_utils import Cluster

from pictopics import PictopicsError, load
from pictopics.base.cluster import connect
from pictopics.base.errors import OutageError
from pictopics.lda.fitted import FittedTopics
from pictopics.sources.collect import collect
from pictopics.topics.transform import observe_images
from tests.base.execution.hazards import Lethal, Stalling, is_on, open_locator
from tests.media import write_pages, write_shots
from tests.pictures import halves, lettered
from tests.web import serving

# The GPU is only declared, like one of Apple's or Intel's: torch finds no CUDA on it.
NODE = {"num_cpus": 1, "num_gpus": 1, "object_store_memory": 2**27}


def entries(cache):
    return sorted(path.name for path in cache.rglob("*.npz"))


def wait_for(condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_unreachable_cluster_is_refused(run, model_folder, photos, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        command = ["transform", model_folder, photos, "-o", tmp_path / "t.csv", "--ray", address]
        message = run(*command, status=2).err
    assert f"Cannot use the Ray cluster at {address}" in message
    assert "Connection refused" in message


def test_local_works_from_a_script_with_no_guard(model_folder, photos, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, pictopics\n"
        "print('ran')\n"
        "model = pictopics.load(sys.argv[1], ray='local', cache='cache', n_jobs=1)\n"
        "model.transform(sys.argv[2]).to_csv('out.csv', index=False)\n"
    )
    shutil.make_archive(tmp_path / "photos", "gztar", photos)
    command = [sys.executable, script, model_folder, "photos.tar.gz"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "ran\n"), result.stderr
    assert "Ray: 1 worker on cpu" in result.stderr
    expected = pd.read_csv(model_folder / "image_topics.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), expected)


@pytest.fixture(scope="class")
def cluster():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "99")
        cluster = Cluster(initialize_head=True, head_node_args=NODE | {"include_dashboard": False})
        cluster.add_node(**NODE)
    yield cluster
    ray.shutdown()
    cluster.shutdown()


class TestTwoNodes:
    @pytest.fixture
    def on_ray(self, cluster, saved, tmp_path):
        """Its device is given, which spares each node the import of torch to look for CUDA."""
        ray.init(cluster.address, log_to_driver=False)
        yield load(saved / "plain", ray=cluster.address, cache=tmp_path / "cache", device="cpu")
        ray.shutdown()

    def test_it_listens_on_loopback_only(self, cluster):
        family = psutil.Process().children(recursive=True)
        sockets = [each for process in family for each in process.net_connections()]
        hosts = {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
        assert {host.removeprefix("::ffff:") for host in hosts} == {"127.0.0.1"}

    def test_the_model_equals_that_of_one_machine(
        self, cluster, new_model, tagged_photos, tmp_path, capsys
    ):
        tagged_model = new_model(n_chains=2).fit(tagged_photos)
        options = {"ray": cluster.address, "cache": tmp_path, "verbose": True}
        model = new_model(n_chains=2, **options).fit(tagged_photos)
        log = capsys.readouterr().err
        assert "Ray: 2 workers on cpu" in log
        assert "36 encoded" in log
        assert model._view.state.fingerprint == tagged_model._view.state.fingerprint
        assert model.image_topics_.equals(tagged_model.image_topics_)

    def test_frames_and_pages_are_decoded_by_the_workers(self, on_ray, model, tmp_path):
        write_shots(tmp_path / "files/clip.mp4", range(4))
        write_pages(tmp_path / "files/scans.pdf", [halves(number)[0] for number in range(4)])
        archive = shutil.make_archive(tmp_path / "media", "zip", tmp_path / "files")
        found = on_ray.transform(archive)
        assert len(found) == 8
        pd.testing.assert_frame_equal(found, model.transform(tmp_path / "files"))

    def test_text_is_read_by_the_workers(self, cluster, new_model, tmp_path):
        texts = ["NORTH PIER", "SOUTH PIER"]
        for text in texts:
            lettered(text).save(tmp_path / f"{text}.png")
        model = new_model(n_topics=2, cache=tmp_path / ".cache").fit(tmp_path)
        assert list(model.set_params(ray=cluster.address).ocr()["ocr_text"]) == texts

    def test_a_stopped_job_resumes(self, cluster, run, tagged_folder, photos, tmp_path):
        images, cache = tmp_path / "images", tmp_path / "cache"
        for copy in range(10):
            shutil.copytree(photos, images / str(copy))
            for path in (images / str(copy)).rglob("*.png"):
                path.write_bytes(path.read_bytes() + bytes([copy]))
        plain = ["annotate", tagged_folder, images]
        command = [*plain, "--ray", cluster.address, "--cache", cache, "--device", "cpu"]
        job = subprocess.Popen([sys.executable, "-m", "pictopics", *command])
        wait_for(lambda: len(entries(cache)) >= 20)
        job.kill()
        job.wait()
        before = len(entries(cache))
        resumed = run(*command)
        encoded, cached = map(int, re.search(r"(\d+) encoded, (\d+) from", resumed.err).groups())
        assert cached >= before
        assert encoded == 360 - cached > 0
        assert resumed.out == run(*plain).out

    def test_gpu_workers_run_only_where_there_is_cuda(self, cluster):
        (chosen,) = (node.node_id for node in cluster.worker_nodes)
        with connect(cluster.address, None) as joined:
            assert joined.device("auto", partial(is_on, chosen)) == "cuda"
            pool = joined.pool("cuda", 6)
            assert (pool.size, pool.gpus) == (1, 1)
            found = sorted(joined.map(open_locator, range(6), pool))
            assert found == [(task, chosen) for task in range(6)]
            with pytest.raises(PictopicsError, match="no GPU that torch can use"):
                joined.device("cuda", partial(is_on, "nowhere"))

    def test_an_outage_stops_the_job_and_it_resumes(self, on_ray, photos, tmp_path):
        cache, state = tmp_path / "cache", on_ray._view.state
        with serving(photos) as server:
            collection = collect(
                pd.DataFrame({"image": [f"{server.url}/{id_}?sig=s3cr3t" for id_ in state.ids]})
            )
            server.fault = lambda request: 503 if len(entries(cache)) >= 10 else None
            with pytest.raises(OutageError, match="503 Service Unavailable") as raised:
                observe_images(state, collection, on_ray._runtime)
            assert "s3cr3t" not in str(raised.value)
            server.fault = lambda request: None
            features = observe_images(state, collection, on_ray._runtime)
        assert (features.ids, features.skipped) == (state.ids, [])
        assert features.n_encoded <= 26

    def test_a_file_that_kills_its_worker_is_listed(self, on_ray, photos):
        collection = collect(photos)
        ids = [item.id for item in collection.items]
        collection.items.insert(7, Lethal("bomb.jpg"))
        features = observe_images(on_ray._view.state, collection, on_ray._runtime)
        assert features.skipped == [("bomb.jpg", "it crashed its worker 3 times")]
        assert features.ids == ids

    @pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
    @pytest.mark.parametrize("hidden", ["images", "cache"])
    def test_a_path_that_workers_cannot_see(self, on_ray, photos, tmp_path, monkeypatch, hidden):
        """This path leads to a process's own working folder, so it is real for the driver alone."""
        shutil.copytree(photos, tmp_path / "images")
        monkeypatch.chdir(tmp_path)
        paths = {name: tmp_path / name for name in ("images", "cache")}
        paths[hidden] = Path("/proc/self/cwd", hidden)
        wanted = "cannot see blue/002.png" if hidden == "images" else "or write to the cache"
        with pytest.raises(PictopicsError, match=wanted):
            on_ray.set_params(cache=paths["cache"]).transform(paths["images"])

    def test_a_killed_node_loses_and_repeats_nothing(
        self, cluster, on_ray, photos, tmp_path, monkeypatch
    ):
        (doomed,) = cluster.worker_nodes
        collection, stalled = collect(photos), tmp_path / "stalled"
        # The first few are encoded on both nodes before one stalls in the middle of its task.
        items = [
            Stalling(item, doomed.node_id, stalled) if number % 5 == 3 else item
            for number, item in enumerate(collection.items)
        ]
        killer = threading.Thread(
            target=lambda: (
                wait_for(stalled.exists),
                cluster.remove_node(doomed, allow_graceful=False),
            ),
            daemon=True,
        )
        killer.start()
        monkeypatch.setattr(
            "pictopics.model.transform.collect", lambda *_: replace(collection, items=items)
        )
        # The workers have the real method, so they must be the ones that fold in.
        monkeypatch.setattr(FittedTopics, "document_topics", None)
        assert on_ray.transform_to_file(photos, tmp_path / "shares.parquet").empty
        killer.join()
        assert sum(node["Alive"] for node in ray.nodes()) == 1
        digests = on_ray._view.state.vision.digests
        assert [name[:32] for name in entries(tmp_path / "cache")] == sorted(digests)
        assert pd.read_parquet(tmp_path / "shares.parquet").equals(on_ray.image_topics_)
