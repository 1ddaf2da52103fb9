"""How often a topic's leading class, or a word for it, is among its three generated names.

    python benchmarks/names.py MODEL_DIR [--cache DIR]

The model must have been fitted on Caltech-101, without tags.
"""

import argparse
from pathlib import Path

from pictopics import load

# Model-labelled before any names were seen: the built-in words that count for a class whose own
# name is not one of them. A broader word counts only if the list has nothing closer.
WORDS_FOR = {
    "faces": "face, portrait, man, woman", "faces easy": "face, portrait, man, woman",
    "leopards": "leopard", "motorbikes": "motorcycle", "airplanes": "airplane, fighter jet",
    "bass": "fish", "beaver": "rodent", "binocular": "binoculars", "bonsai": "tree, potted plant",
    "brain": "anatomy", "brontosaurus": "dinosaur", "buddha": "statue, sculpture",
    "car side": "car", "ceiling fan": "fan", "cellphone": "phone", "cougar body": "cougar",
    "cougar face": "cougar", "crayfish": "lobster", "crocodile head": "crocodile",
    "dalmatian": "dog", "dollar bill": "banknote", "electric guitar": "guitar", "emu": "ostrich",
    "euphonium": "brass instrument", "ewer": "vase, pottery", "flamingo head": "flamingo",
    "garfield": "cartoon", "gerenuk": "antelope", "grand piano": "piano", "hawksbill": "turtle",
    "headphone": "headphones", "ibis": "heron, bird", "inline skate": "skates",
    "joshua tree": "tree", "ketch": "sailing ship", "laptop": "computer", "lotus": "lily, flower",
    "mandolin": "guitar", "mayfly": "insect", "menorah": "candles", "minaret": "mosque, tower",
    "nautilus": "seashell", "revolver": "gun", "rhino": "rhinoceros", "rooster": "chicken",
    "saxophone": "brass instrument", "schooner": "sailing ship", "sea horse": "fish",
    "snoopy": "cartoon", "soccer ball": "ball", "stapler": "stationery", "stegosaurus": "dinosaur",
    "stop sign": "traffic sign, sign", "strawberry": "berries", "tick": "spider, insect",
    "trilobite": "fossil", "watch": "wristwatch", "water lilly": "lily, flower", "wild cat": "cat",
    "windsor chair": "chair", "wrench": "tools", "yin yang": "symbol",
}  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    model = load(options.model, cache=options.cache).name_topics()
    places = model.audit().shortcuts.set_index("topic")["place"]
    hits = {}
    for topic, labels in zip(model.topics_.itertuples(), model.view_.labels, strict=True):
        leading = labels[0][0].lower().replace("_", " ")
        accepted = {leading, *WORDS_FOR.get(leading, "").split(", ")}
        hits[topic.topic] = bool(accepted & set(topic.name.split(", ")))
        verdict = "yes" if hits[topic.topic] else "no"
        print(f"{topic.topic:3d} {places[topic.topic]:10s} {leading:16s} {verdict:3s} {topic.name}")
    subjects = [hit for topic, hit in hits.items() if places[topic] == "subject"]
    print(f"All topics: {sum(hits.values())} of {len(hits)}")
    print(f"Topics that lie on a subject: {sum(subjects)} of {len(subjects)}")


if __name__ == "__main__":
    main()
