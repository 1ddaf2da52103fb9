"""How often a search gives a match for things that a collection shows, and none for others.

    python benchmarks/matches.py DATA [--collections msrc archive] [--work FOLDER]

DATA holds the public collections. Each is fitted without tags, and searched before and after
`index`. The default collections are those that the rule was not tuned on.
"""

import argparse
import time
from pathlib import Path

import pandas as pd
from measuring import work_folder
from search_queries import ABSENT, PRESENT, listed

from pictopics import VisualTopicModel, load

FOLDERS = {
    "flickr": "flickr/images",
    "postcards": "postcards/objects",
    "msrc": "msrc/train",
    "corel": "corel5k/test",
}


def measured(model: VisualTopicModel, name: str) -> dict[str, object]:
    queries, start = listed(PRESENT[name]) + listed(ABSENT[name]), time.perf_counter()
    has_match = {query: bool(model.search(query).attrs["n_matches"]) for query in queries}
    missed = [query for query in listed(PRESENT[name]) if not has_match[query]]
    imagined = [query for query in listed(ABSENT[name]) if has_match[query]]
    print(f"{name}: missed {missed}; matched {imagined}")
    n_present, n_absent = (len(listed(each[name])) for each in (PRESENT, ABSENT))
    return {
        "present, matched": f"{n_present - len(missed)} of {n_present}",
        "absent, no match": f"{n_absent - len(imagined)} of {n_absent}",
        "seconds a query": round((time.perf_counter() - start) / len(queries), 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--collections", nargs="+", default=["flickr", "memes", "corel"])
    parser.add_argument("--work", type=Path)
    options, rows = parser.parse_args(), {}
    with work_folder(options.work) as work:
        for name in options.collections:
            if not (work / name).exists():
                images = options.data / FOLDERS.get(name, name)
                VisualTopicModel().fit(images, tags=False).save(work / name)
            model = load(work / name, verbose=False)
            rows[name, "no index"] = measured(model, name)
            rows[name, "index"] = measured(model.index(), name)
    print(pd.DataFrame(rows).T.to_string())


if __name__ == "__main__":
    main()
