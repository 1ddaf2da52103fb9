"""Save a small model of the present format, with and without tags, and what each answers.

Run `python -m tests.saved.make` once for each new format. Never change an older format's files.
"""

from pathlib import Path

import pandas as pd

from pictopics import VisualTopicModel
from pictopics.demo import compose
from pictopics.store.layout import FORMAT_VERSION


def main():
    folder = Path(__file__).parent / f"format-{FORMAT_VERSION}"
    folder.mkdir()
    images, facts = zip(*compose(12, seed=2), strict=True)
    table = pd.DataFrame(facts).assign(image=[image.resize((96, 72)) for image in images])
    probe = folder / "probe.png"
    next(compose(1, seed=3))[0].resize((128, 96)).save(probe)
    settings = {"n_topics": 4, "n_words": 16, "n_segments": 12, "n_dimensions": 8}
    plain = VisualTopicModel(**settings, focus="parts").fit(table, tags=False, label_column="album")
    plain.rename(0, "First").merge([2, 3])
    tagged = VisualTopicModel(**settings, n_chains=1, tagger_words=16)
    tagged.fit(table, seed_words={"pets": ["cat"]})
    for name, model in (("plain", plain), ("tagged", tagged)):
        model.save(folder / name)
        (folder / name / "report.html").unlink()
        for hidden in (folder / name).glob(".*"):
            hidden.unlink()
        model.transform(probe).to_csv(folder / f"{name}-transform.csv", index=False)
    tagged.annotate(probe, top=0).to_csv(folder / "tagged-annotate.csv", index=False)
    tagged.search("cat", top=0).to_csv(folder / "tagged-search.csv", index=False)
    tagged.regions(probe).to_csv(folder / "tagged-regions.csv", index=False)


if __name__ == "__main__":
    main()
