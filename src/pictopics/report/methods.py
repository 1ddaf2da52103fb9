"""A fit's methods for a paper: the paragraphs, their references, and the command to repeat it."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from pictopics.base.plurals import count_of, in_words
from pictopics.base.settings import OWN, SETTINGS, Settings
from pictopics.encoders.image_text import NAMING_MODEL
from pictopics.lda.matching import RECURRENCE_IMAGES, RECURRENCE_REFITS, RECURS
from pictopics.report.provenance import PLACEHOLDERS, Provenance
from pictopics.report.texts import shown
from pictopics.shares.intervals import FEWEST_CLUSTERS, FEWEST_IMAGES, LEVEL
from pictopics.sources.names import VIDEO, media_kind, split_id
from pictopics.topics.blends import TOKENS
from pictopics.topics.quality import convergence
from pictopics.topics.recipe import Recipe
from pictopics.topics.splitting import as_fitted
from pictopics.topics.state import ModelState, Vision
from pictopics.topics.view import TopicView

WORKS = {
    "Achanta et al., 2012": "Achanta, R., Shaji, A., Smith, K., Lucchi, A., Fua, P., & Süsstrunk, "
    "S. (2012). SLIC superpixels compared to state-of-the-art superpixel methods. IEEE "
    "Transactions on Pattern Analysis and Machine Intelligence. doi:10.1109/TPAMI.2012.120",
    "Angelopoulos et al., 2023": "Angelopoulos, A. N., Bates, S., Fannjiang, C., Jordan, M. I., & "
    "Zrnic, T. (2023). Prediction-powered inference. arXiv:2301.09633.",
    "Anonymous, n.d.": "Anonymous. (n.d.). Visual topics via visual vocabularies. Unpublished "
    "manuscript.",
    "Benjamini & Hochberg, 1995": "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false "
    "discovery rate: A practical and powerful approach to multiple testing. Journal of the Royal "
    "Statistical Society, Series B, 57(1), 289-300.",
    "Blei & Jordan, 2003": "Blei, D. M., & Jordan, M. I. (2003). Modeling annotated data. "
    "Proceedings of SIGIR.",
    "Blei et al., 2003": "Blei, D. M., Ng, A. Y., & Jordan, M. I. (2003). Latent Dirichlet "
    "allocation. Journal of Machine Learning Research, 3, 993-1022.",
    "Griffiths & Steyvers, 2004": "Griffiths, T. L., & Steyvers, M. (2004). Finding scientific "
    "topics. Proceedings of the National Academy of Sciences, 101(suppl. 1), 5228-5235.",
    "Kirillov et al., 2023": "Kirillov, A., Mintun, E., Ravi, N., et al. (2023). Segment Anything. "
    "arXiv:2304.02643.",
    "Lowe, 1999": "Lowe, D. G. (1999). Object recognition from local scale-invariant features. "
    "Proceedings of the Seventh IEEE International Conference on Computer Vision, 2, 1150-1157.",
    "Oquab et al., 2023": "Oquab, M., Darcet, T., Moutakanni, T., et al. (2023). DINOv2: Learning "
    "robust visual features without supervision. arXiv:2304.07193.",
    "Rohe & Zeng, 2023": "Rohe, K., & Zeng, M. (2023). Vintage factor analysis with Varimax "
    "performs statistical inference. Journal of the Royal Statistical Society, Series B, 85(4), "
    "1037-1060.",
    "Strehl & Ghosh, 2002": "Strehl, A., & Ghosh, J. (2002). Cluster ensembles: A knowledge reuse "
    "framework for combining multiple partitions. Journal of Machine Learning Research, 3, "
    "583-617.",
    "Wilson, 1927": "Wilson, E. B. (1927). Probable inference, the law of succession, and "
    "statistical inference. Journal of the American Statistical Association, 22, 209-212.",
    "Zhai et al., 2023": "Zhai, X., Mustafa, B., Kolesnikov, A., & Beyer, L. (2023). Sigmoid loss "
    "for language image pre-training. arXiv:2303.15343.",
}

MODELS = {
    "lda": "latent Dirichlet allocation (LDA; Blei et al., 2003)",
    "corr-lda": "Correspondence LDA (Blei & Jordan, 2003)",
    "gaussian-corr-lda": "Correspondence LDA with Gaussian topics (Blei & Jordan, 2003)",
    "gm-lda": "GM-LDA (Blei & Jordan, 2003)",
    "gm-mixture": "GM-Mixture (Blei & Jordan, 2003)",
}
STARTS = {
    "spectral": "a varimax rotation of the principal axes of the counts (Rohe & Zeng, 2023)",
    "random": "a random assignment",
}
SEGMENTERS = {
    "slic": "about {} segments by SLIC (Achanta et al., 2012)",
    "ace": "segments by SLIC (Achanta et al., 2012) at three scales",
    "sam": "segments by Segment Anything (Kirillov et al., 2023)",
}
FAMILIES = {"dinov2": "Oquab et al., 2023", "siglip-": "Zhai et al., 2023"}
FIRM_TIE = 5
DEVICES = {"cpu": "a CPU", "cuda": "a CUDA GPU", "mps": "an Apple GPU"}

OUTPUT, ENCODER = "repeated-model", "ENCODER"
# The defaults of other settings depend on these.
DECIDING = ("preset", "focus", "features", "model", "start")
# What a fit fills in from its images, or what its record says more exactly.
RECORDED = ("n_topics", "n_words", "text_model")
FLAGS = {name: each.flags[0] for name, each in SETTINGS.items()} | {
    "text_model_folder": "--text-model"
}
OPTIONS = (
    *(*PLACEHOLDERS, *RECORDED, "limit", "tags_column", "tags_as", "min_count"),
    *("label_column", "date_format", "columns", "image_column", "encoding", "exclude", "audit"),
)
MEANINGS = {
    "IMAGES": "the images",
    "TABLE": "the metadata",
    "SEEDS": "the file of seed words",
    "COUNTS": "the file of counts",
    "TAG_COUNTS": "the file of tag counts",
    "TAG_NAMES": "the file of tag names",
    "TEXT_MODEL": "the image-text model's folder",
    ENCODER: "the encoder's folder",
}


def cited_in(text: str) -> list[str]:
    return [work for citation, work in WORKS.items() if citation in text]


def of_the_fit(view: TopicView) -> str:
    state = as_fitted(view.state)
    sentences = [
        *_sample(state),
        *(_words(state, state.vision) if state.vision else ()),
        *_topics(state),
        convergence(state.trace, blends=state.blends).sentence,
        *_recurrence(state),
        *_curation(view),
        *_versions(state),
    ]
    return " ".join(sentences)


def of_shares(view: TopicView) -> str:
    metadata = view.state.metadata
    weighted = f", weighted by {shown(metadata.weights)}" if metadata.weights else ""
    clustered = f" clustered by {shown(metadata.cluster)}" if metadata.cluster else ""
    return (
        f"A topic's prevalence in a group is its mean share of the group's images{weighted}, and "
        f"an image counts in each of its groups. Its {LEVEL:.0%} interval is Wilson's (Wilson, "
        f"1927) at the effective sample size implied by a robust variance{clustered}. Each group "
        "was compared with all other images, or with one other group, by a t-test, and "
        "regressions are linear, with jackknife standard errors. An outcome was regressed on each "
        "topic's share in turn, with robust standard errors. Groups of under "
        f"{FEWEST_IMAGES} images"
        + (f" or {FEWEST_CLUSTERS} clusters" if clustered else "")
        + " were not tested. The p-values of each table were adjusted to control the false "
        "discovery rate (Benjamini & Hochberg, 1995)."
    )


def of_refits(view: TopicView) -> str:
    fraction = view.state.topics.spec.refit_fraction
    return (
        "To allow for the error of the fit itself, the topics were refitted [N] times with the "
        "same visual words, each time with a new seed and from a new start on a random "
        f"{fraction:.0%} of the images, and were matched one to one with the reported "
        "topics. The mean squared change of each estimate over the refits was added to its "
        "sampling variance. A finding is said to hold in a refit if the topic recurs there "
        f"(r ≥ {RECURS}) and the estimate has the same sign with p < {1 - LEVEL:.2f}."
    )


def model_name(name: str, revision: str) -> str:
    """A pretrained model's name. For one in a local folder, this leaves out the path."""
    return shown(PureWindowsPath(name).name if revision.startswith("sha256:") else name)


def _pretrained(name: str, revision: str) -> str:
    name = model_name(name, revision)
    notes = [f"revision {shown(revision.removeprefix('sha256:')[:12])}"] if revision else []
    notes += [work for family, work in FAMILIES.items() if family in name.lower()]
    return f"{name} ({'; '.join(notes)})" if notes else name


def _sample(state: ModelState) -> Iterator[str]:
    version = Provenance.of(state).versions.get("pictopics", "")
    tool = f"pictopics {shown(version)}".strip()
    if state.vision is None:
        documents = count_of(state.n_fitted, "document")
        tokens = count_of(state.corpus.lengths[: state.n_fitted].sum(), "token")
        words = count_of(state.corpus.n_words, "word")
        yield f"We fitted a topic model to {documents} ({tokens} of {words}) with {tool}."
        return
    images = count_of(state.n_fitted, "image")
    if "limit" in (Provenance.of(state).arguments or {}):
        images = f"a random sample of {images}"
    yield (
        f"We found visual topics in {images} with {tool}, which builds on the method of visual "
        "vocabularies (Anonymous, n.d.)."
    )
    yield from _frames_and_pages(state)
    if state.skipped:
        yield f"We left out {count_of(len(state.skipped), 'file')} that could not be used."


def _frames_and_pages(state: ModelState) -> Iterator[str]:
    files = [file for file, fragment in map(split_id, state.ids[: state.n_fitted]) if fragment]
    if videos := [file for file in files if media_kind(file) == VIDEO]:
        every = state.recipe.frame_every
        rule = ", each the middle of an automatically detected shot" if every == "shot" else ""
        if isinstance(every, int | float):
            rule = f", taken at intervals of {every:g} s"
        frames = count_of(len(videos), "frame")
        yield f"They included {frames} of {count_of(len(set(videos)), 'video')}{rule}."
    if documents := [file for file in files if media_kind(file) != VIDEO]:
        pages = count_of(len(documents), "page")
        yield f"They included {pages} of {count_of(len(set(documents)), 'document')}."


def _words(state: ModelState, vision: Vision) -> Iterator[str]:
    spec, vocabulary = vision.features, vision.vocabulary
    image = "Each image was cropped to its scan border and" if spec.trim else "Each image was"
    cut = f"{image} divided into {SEGMENTERS[spec.segmenter].format(spec.n_segments)}"
    encoder = _pretrained(spec.encoder.removeprefix(OWN), spec.revision)
    if spec.features == "sift":
        yield f"{image} described by dense SIFT (Lowe, 1999), with each word counted once."
    elif spec.encoder.startswith(OWN):
        yield f"{cut}, and each segment was described by its mean patch features from {encoder}."
    else:
        what = "its mean patch features" if spec.features == "pooled" else "its crop's features"
        yield (
            f"{cut}, and each segment was described by {what} in layer {vocabulary.layer} of the "
            f"vision transformer {encoder}, at an image size of {spec.image_size} pixels."
        )
    if spec.merge_tokens:
        yield "Halfway through the transformer, like patches were merged by Ward's method."
    axes = state.recipe.n_dimensions and vocabulary.centroids.shape[1]
    reduced = f"reduced to {axes} principal components and " if axes else ""
    tokens = count_of(state.corpus.lengths[: state.n_fitted].sum(), "token")
    words = count_of(len(vocabulary), "visual word")
    clustered = f"The features were {reduced}clustered by k-means into {words}"
    if vision.blender is None:
        yield f"{clustered}, giving {tokens} in all."
        return
    yield f"{clustered}, and each segment counted as a blend of its nearest words."
    if pictures := vision.blender.pictures:
        yield (
            f"The features of whole images were likewise clustered into {len(pictures):,} more "
            f"words, which made up {vision.blender.picture_weight:.0%} of an image's counts."
        )
    yield (
        f"The sampler saw {TOKENS} tokens drawn from each image's counts, or fewer for an image "
        "with many look-alikes."
    )


def _topics(state: ModelState) -> Iterator[str]:
    recipe, spec = state.recipe, state.topics.spec
    alpha = recipe.topic_spec(state.n_topics).alpha
    alpha_name = "mean alpha" if spec.alpha_by_size else "alpha"
    priors = [f"{alpha_name} = {alpha:.3g}", f"beta = {recipe.beta:g}"]
    if state.tags:
        priors.append(f"eta = {recipe.eta:g}")
    if recipe.learn_priors:
        priors.append("all as starting values, then learned")
    start = STARTS["random"]
    if state.vision:
        start = state.vision.describe_start() or STARTS[recipe.start]
    if recipe.tie and start != STARTS["random"]:
        start += f", to which a prior tied the words with weight {recipe.tie:g}"
    yield (
        f"We fitted {MODELS[spec.kind]} with {count_of(state.n_topics, 'topic')} "
        f"({', '.join(priors)}) by {count_of(recipe.n_sweeps, 'sweep')} of collapsed Gibbs "
        f"sampling (Griffiths & Steyvers, 2004) with seed {recipe.random_state}, starting from "
        f"{start}."
    )
    if spec.alpha_by_size and recipe.tie >= FIRM_TIE:
        yield "With so firm a prior, the topics are very nearly that clustering."
    if spec.n_samples > 1:
        yield (
            "The topics are means over the second half of the chain, and each image's shares were "
            "estimated from its counts with the topics held fixed."
        )
    arguments = Provenance.of(state).arguments
    if tried := state.findings.get("topic_counts"):
        yield (
            f"The number of topics was the best of {len(tried)} tried, by relatedness (NPMI), "
            "distinctness and stability."
        )
    elif arguments is not None and "n_topics" not in arguments and recipe.preset is None:
        yield "The number of topics was the software's default for a collection of this size."
    if state.n_fitted > recipe.sample_size:
        yield f"The sampler saw a random {recipe.sample_size:,} of them; the rest were folded in."
    if tags := state.tags:
        kind = "words from the captions" if tags.sentences else "tags"
        n_tagged = int(np.count_nonzero(tags.corpus.lengths[: state.n_fitted]))
        weighted = ""
        if spec.n_samples > 1:
            weighted = ", repeated if need be to about a quarter of an image's tokens"
        tagged = count_of(n_tagged, "image" if state.vision else "document")
        yield f"The model also used {len(tags.names):,} distinct {kind} of {tagged}{weighted}."
    if state.seed_names:
        names = in_words([f"“{shown(name)}”" for name in state.seed_names.values()])
        yield f"Seed words anchored {count_of(len(state.seed_names), 'topic')}: {names}."


def _recurrence(state: ModelState) -> Iterator[str]:
    if state.recurrence is None:
        yield "The recurrence of the topics in other fits was not measured."
        return
    fraction = state.topics.spec.refit_fraction
    is_sampled = state.n_fitted > min(state.recipe.sample_size, RECURRENCE_IMAGES)
    at_most = "at most " if is_sampled else ""
    weak = np.flatnonzero(state.recurrence < RECURS)
    yield (
        f"In {RECURRENCE_REFITS} short refits with other seeds, each on {at_most}{fraction:.0%} of "
        f"the images, {state.n_topics - len(weak)} of the {state.n_topics} topics recurred, in "
        f"that their shares had a mean correlation of at least {RECURS} with those of their "
        f"matches (median {np.median(state.recurrence):.2f})"
        + (f"; {_numbered(weak.tolist())} did not." if len(weak) else ".")
    )


def _curation(view: TopicView) -> Iterator[str]:
    state, curation = view.state, view.curation
    if state.n_added:
        yield f"We later added {count_of(state.n_added, 'image')}, with the topics held fixed."
    steps = [f"split {_numbered(cut.parts)}" for cut in curation.cuts]
    steps += [f"merged {_numbered(parts)}" for parts in curation.parts.values() if parts[1:]]
    if curation.hidden:
        steps.append(f"excluded {_numbered(sorted(curation.hidden))}")
    if steps:
        rescaled = ", whose shares were rescaled to sum to 1" if curation.hidden else ""
        yield f"We {in_words(steps)}, leaving {count_of(len(view), 'topic')}{rescaled}."
    sources = [source for _, source in view.names]
    if own := sources.count("user"):
        yield f"We named {count_of(own, 'topic')} ourselves."
    if "generated" in sources and state.names.embeddings:
        model = _pretrained(
            state.names.embeddings.model.name, state.names.embeddings.model.revision
        )
        yield f"{'Other' if own else 'Topic'} names were generated by the image-text model {model}."


def _versions(state: ModelState) -> Iterator[str]:
    versions, device = Provenance.of(state).versions, DEVICES.get(Provenance.of(state).device)
    others = [shown(f"{name} {each}") for name, each in versions.items() if name != "pictopics"]
    if others:
        yield f"The fit used {in_words(others)}{f', on {device}' if device else ''}."


def _numbered(topics: Sequence[int]) -> str:
    return f"{'topics' if len(topics) > 1 else 'topic'} {in_words(list(map(str, topics)))}"


def repeating_command(state: ModelState, paths: Mapping[str, list[str]]) -> str:
    """Quoted for a POSIX shell. `paths` fills in placeholders, each with one or more paths."""
    words = ["pictopics", "fit"]
    for name, values in _arguments(state).items():
        flag = FLAGS.get(name, "--" + name.replace("_", "-"))
        if name in PLACEHOLDERS or name == "encoder":
            values = [path for value in values for path in paths.get(value, [value])]
        if name == "source":
            words += values
        elif name == "audit" or (name in SETTINGS and bool in SETTINGS[name].types):
            words.append(flag.split("/")[values == ["False"]])
        else:
            words += [word for value in values for word in (flag, value)]
    return shlex.join([*words, "-o", OUTPUT])


def notes_on_command(view: TopicView, paths: Mapping[str, list[str]]) -> Iterator[str]:
    """What the user must fill in, and what the command does not repeat."""
    state, provenance = view.state, Provenance.of(view.state)
    arguments = _arguments(state)
    values = [value for name in (*PLACEHOLDERS, "encoder") for value in arguments.get(name, [])]
    meanings = {value: MEANINGS.get(value.rstrip("_0123456789")) for value in values}
    if blanks := [f"{k} is {v}" for k, v in meanings.items() if v and k not in paths]:
        yield f"Fill in the paths: {'; '.join(blanks)}."
    if provenance.objects:
        yield (
            f"The fit was given Python objects for {', '.join(provenance.objects)}. The command "
            "needs files with the same contents, and tags as a column of a metadata table."
        )
    if str(state.recipe.encoder).startswith(OWN):
        yield "The fit used your own encoder, which only Python can give: pass it as encoder=."
    if provenance.arguments is None:
        yield (
            "This model was saved before fits recorded their libraries and inputs. Add any "
            "--metadata and other options about tables and tags that you gave. If the result "
            "differs, run it with the release that made the model."
        )
    elif state.vision and not state.vision.is_repeatable:
        yield "Run it with the release that made the model, since later ones fit in another way."
    else:
        yield "With the same files, versions and kind of device, it gives the same model."
    if state.n_added:
        yield "Give it only the images of the fit, and then the later ones to `pictopics add`."
    if view.edits:
        yield (
            f"To repeat your edits, run `pictopics edit {OUTPUT} --apply FILE` with this model's "
            f"edits-{state.fingerprint}.json."
        )


def _arguments(state: ModelState) -> dict[str, list[str]]:
    recorded = Provenance.of(state).arguments
    given = _known_arguments(state) if recorded is None else recorded
    arguments = {name: given[name] for name in OPTIONS if name in given}
    if arguments.get("text_model") == [NAMING_MODEL]:
        del arguments["text_model"]
    arguments |= {name: [str(value)] for name, value in _chosen_settings(state).items()}
    if state.vision and state.vision.features.revision.startswith("sha256:"):
        arguments["encoder"] = [ENCODER]
    return arguments


def _known_arguments(state: ModelState) -> dict[str, list[str]]:
    """What can be told from a model that has no record of its arguments."""
    recipe, tags = state.recipe, state.tags
    names = ["source"] if state.vision else ["counts"]
    if tags and not state.vision:
        names.append("tag_counts")
    if state.seed_names:
        names.append("seed_words")
    arguments = {name: [PLACEHOLDERS[name]] for name in names}
    values = {
        "n_topics": recipe.n_topics,
        "n_words": recipe.n_words,
        "tags_column": tags and tags.column,
        "tags_as": tags and tags.sentences and "sentences",
    }
    return arguments | {name: [str(value)] for name, value in values.items() if value}


def _chosen_settings(state: ModelState) -> dict[str, Any]:
    """The fewest settings from which the defaults lead to the fit's recipe, and always its seed."""
    chosen: dict[str, Any] = {"random_state": state.recipe.random_state}
    for name in dict.fromkeys([*DECIDING, *SETTINGS]):
        if name in RECORDED or (name in ("n_chains", "naming") and not state.vision):
            continue
        settings: Settings[None] = Settings(**chosen)
        if not state.vision:
            settings = replace(settings, start="random")
        value = getattr(state.recipe, name)
        if value not in (None, getattr(Recipe.of(settings), name)):
            chosen[name] = value
    return chosen | (state.vision.own_settings() if state.vision else {})


def methods(
    view: TopicView, paths: Mapping[str, list[str]] | None = None, validations: Sequence[str] = ()
) -> dict[str, Any]:
    """`paths` fills in the command's placeholders. A page, which gets shared, has none."""
    paragraphs = {"fit": of_the_fit(view), "shares": of_shares(view), "refits": of_refits(view)}
    return paragraphs | {
        "validations": validations,
        "references": cited_in(" ".join([*paragraphs.values(), *validations])),
        "command": repeating_command(view.state, paths or {}),
        "notes": " ".join(notes_on_command(view, paths or {})),
    }


def as_markdown(parts: Mapping[str, Any]) -> str:
    """Each paragraph is one line, so that it pastes into a word processor as a paragraph."""
    blocks = [
        *("# Methods", parts["fit"], *parts["validations"]),
        *("## If you report results of `shares`", parts["shares"]),
        *("If you used `--refits N`, add:", parts["refits"]),
        *("## References", *parts["references"]),
        *("## To repeat the fit", f"```sh\n{parts['command']}\n```", parts["notes"]),
    ]
    return "\n\n".join(blocks) + "\n"
