"""Precision at 10 of search by text on Flickr8k, fitted without tags, with its captions as truth.

    python benchmarks/search.py FLICKR [--text-model NAME] [--queries tuning]

FLICKR holds `images` and `captions.csv`. The bare model ranks by its cosine alone, with a prompt
and with none. Last, one query is timed on the model's rows repeated to 100,000.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from search_queries import CONFIRMING, TUNING

from pictopics import VisualTopicModel
from pictopics.features.vectors import text_vectors
from pictopics.text.index import PictureIndex
from pictopics.text.search import match_text
from pictopics.topics.view import TopicView

TOP, LARGE = 10, 100_000
QUERIES = {"tuning": TUNING, "confirming": CONFIRMING}


def relevant_images(captions: pd.DataFrame, queries: dict[str, list[str]]) -> dict[str, set[str]]:
    """The queries for which a perfect answer exists, with their images."""
    found = {}
    for query, patterns in queries.items():
        texts = captions["caption"].str.lower()
        holds = [texts.str.count(rf"\b(?:{pattern})\b") > 0 for pattern in patterns]
        found[query] = {Path(name).name for name in captions["file_name"][np.all(holds, axis=0)]}
    return {query: images for query, images in found.items() if len(images) >= TOP}


def precisions(model: VisualTopicModel, images: Path, truth: dict[str, set[str]]) -> pd.DataFrame:
    ids, runtime = np.array(model._view.state.ids), model._runtime
    found = {"no index": [model.search(query, top=TOP)["image"] for query in truth]}
    index = model.index(images)._view.state.part(PictureIndex)
    found["index"] = [model.search(query, top=TOP)["image"] for query in truth]
    for name, prompt in {"bare": "{}", "bare, with a prompt": "a photo of {}."}.items():
        vectors = text_vectors(list(map(prompt.format, truth)), index.model, runtime)
        found[name] = [ids[np.argsort(-index.scores(vector))[:TOP]] for vector in vectors]
    hits = {
        name: [len(right & set(best)) for right, best in zip(truth.values(), each, strict=True)]
        for name, each in found.items()
    }
    return pd.DataFrame(hits, list(truth)) / TOP


def time_large_queries(model: VisualTopicModel) -> None:
    state = model._view.state
    rows, index = np.resize(np.arange(len(state.ids)), LARGE), state.part(PictureIndex)
    large = replace(
        state,
        ids=[f"{number}.jpg" for number in range(LARGE)],
        corpus=state.corpus.select(rows),
        image_topics=state.image_topics[rows],
        vision=replace(state.vision, class_token=state.vision.class_token[rows]),
    ).with_part(replace(index, vectors=index.vectors[rows]))
    view, seconds = TopicView(large), []
    for _ in range(6):
        start = time.perf_counter()
        # The time in the query keeps the cache from answering it.
        match_text(view, f"{time.time()} children", model._runtime, lambda rows: {})
        seconds.append(time.perf_counter() - start)
    print(f"{LARGE:,} images: first query {seconds[0]:.2f} s, then {np.median(seconds[1:]):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flickr", type=Path)
    parser.add_argument("--text-model")
    parser.add_argument("--queries", choices=QUERIES, default="confirming")
    options = parser.parse_args()
    images, captions = options.flickr / "images", pd.read_csv(options.flickr / "captions.csv")
    model = VisualTopicModel(text_model=options.text_model).fit(images, tags=False)
    table = precisions(model, images, relevant_images(captions, QUERIES[options.queries]))
    print(table.to_string(), f"Mean of {len(table)}", table.mean().round(3).to_string(), sep="\n")
    time_large_queries(model)


if __name__ == "__main__":
    main()
