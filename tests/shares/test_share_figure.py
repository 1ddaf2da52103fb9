import re
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from pictopics import PictopicsError
from pictopics.base.progress import silent
from pictopics.display import plots
from pictopics.display.plots import Lettering
from pictopics.shares.figure import draw_shares
from pictopics.shares.groups import groups_in
from pictopics.shares.prevalence import by_group, difference, over_time, regression
from pictopics.topics.view import TopicView
from tests.states import films, state_of

VIEW = TopicView(films())


@pytest.fixture
def drawn(monkeypatch, tmp_path):
    """Gives the pages of a table's figure, without rendering them."""

    def draw(table, view=VIEW, name="f.pdf"):
        pages = []
        monkeypatch.setattr(plots, "save_pages", lambda made, *_: pages.extend(made))
        draw_shares(view, table, None, tmp_path / name, silent())
        return [page.figure for page in pages]

    return draw


def texts_of(figure):
    return [text.get_text().replace("\n", " ") for text in figure.texts]


def test_a_panel_has_its_topics_values_and_marks_small_groups(drawn):
    table = by_group(VIEW, "genre")
    (figure,) = drawn(table)
    sure, small, _stars = figure.axes[2].lines
    own = table[table["topic"] == 2]
    assert list(sure.get_xdata()) == pytest.approx(list(100 * own["share"][~own["too_small"]]))
    assert (small.get_mfc(), len(small.get_xdata())) == ("white", 1)
    assert {"Topic shares by genre", "Topic 2", "Silent (2)†"} <= set(texts_of(figure))


def test_time_is_drawn_as_lines_and_changes_as_a_ranking(drawn):
    (figure,) = drawn(over_time(VIEW, "year", "decade"))
    assert list(figure.axes[0].lines[0].get_xdata()) == [1970, 1980, 1990, 2000]
    (figure,) = drawn(by_group(VIEW, ["year", "genre"], "decade"))
    assert {"Drama", "Western"} <= set(texts_of(figure))
    groups = groups_in(VIEW.state.metadata, "genre")
    gap = difference(VIEW, "genre", groups, ["Western", "Drama"])
    for table, first in ((regression(VIEW, ["year"]), "Topic 0"), (gap, "Topic 2")):
        assert next(t for t in texts_of(drawn(table)[0]) if t.startswith("Topic")) == first


def test_only_the_terms_of_one_covariate_share_a_scale(drawn):
    (figure,) = drawn(regression(VIEW, ["year", "genre"]))
    year, *genres = (axes.get_xlim() for axes in figure.axes)
    assert len(set(genres)) == 1
    assert np.ptp(year) < np.ptp(genres[0]) / 10


@pytest.mark.parametrize(
    ("source", "title", "note"),
    [
        ("generated", "0: sky?", " The names are generated, and those with ? are uncertain."),
        ("user", "0: sky?°", " Names with ° are generated, and those with ? are uncertain."),
    ],
)
def test_no_name_has_a_star_that_could_mean_significance(source, title, note):
    names = [("sky", "generated"), ("sea", source)]
    level = SimpleNamespace(names=names, numbers=[0, 1], uncertain=[True, False])
    assert (plots.title_of(level, 0), plots.notes_on(level, [0, 1])) == (title, note)


def test_thirty_topics_by_fourteen_groups_fit_one_page(drawn):
    names = [f"A genre with a name of quite some length, number {n % 14}" for n in range(280)]
    shares = np.random.default_rng(0).dirichlet(np.ones(30), 280)
    view = TopicView(state_of(shares, columns={"genre": names}))
    (figure,) = drawn(by_group(view, "genre"), view)
    assert len(figure.axes) == 30
    assert figure.get_figheight() <= 9.5
    assert min(text.get_size() for text in figure.texts) >= 5.5
    # Labels that are cut short still differ, and keep their sizes.
    assert len({text for text in texts_of(figure) if text.endswith(" (20)")}) == 14


def test_a_letter_that_no_font_has_is_reported(tmp_path):
    lettering, notices = Lettering(["вестерн \u0378"]), []
    assert lettering.fitted("вестерн\n\u0378", 8, 3) == "вестерн □"
    progress = SimpleNamespace(notice=notices.append)
    plots.save_pages([plots.Page(1, "\u0378", lettering)], lettering, tmp_path / "f.svg", progress)
    assert "No installed font" in notices[0]


def test_the_command_draws_its_table(run, tagged_folder, tagged_model, tmp_path):
    path = tmp_path / "f.png"
    asked = "shares", tagged_folder, "--by", "ground"
    done = run(*asked, "--compare", "night", "snow", "--figure", path, "--topic", "0,2")
    assert re.search(r"in night, against \S+ in snow", done.err)
    with Image.open(path) as figure:
        assert figure.width == 2100
    assert ".svg" in run(*asked, "--figure", tmp_path / "f.jpg", status=2).err
    assert "no topic 9" in run(*asked, "--figure", path, "--topic", "9", status=2).err
    table = tagged_model.rename(0, "$x^$ вестерн").shares_by("ground")
    assert tagged_model.plot_shares(table, tmp_path / "f.pdf", topics=[0]).stat().st_size > 1000
    with pytest.raises(PictopicsError, match="must have rows from shares_by"):
        tagged_model.plot_shares(tagged_model.topics_, path)


@pytest.mark.parametrize(
    ("cluster", "note"),
    [
        ("", "† Too few images to say anything."),
        ("file", "† Under 5 files or 10 images, too few to say anything."),
        ("Maker", "† Under 5 values of “Maker” or 10 images, too few to say anything."),
    ],
)
def test_the_caption_says_what_a_small_group_lacks(drawn, cluster, note):
    """A table may have been clustered on another column than its model is."""
    state = films()
    cells = state.metadata.table.assign(file=list("abcd") * 50, Maker=list("ab") * 100)
    view = TopicView(state_of(state.image_topics, columns=cells.to_dict("list"), cluster=cluster))
    (figure,) = drawn(by_group(view, "genre"))
    assert note in " ".join(texts_of(figure))
    gap = difference(view, "genre", groups_in(view.state.metadata, "genre"), ["Silent", "Drama"])
    assert f"Hollow points have {note[2].lower()}{note[3:]}" in " ".join(texts_of(drawn(gap)[0]))
