"""A model's topics as pictures, for a notebook."""

from pictopics.core.view import TopicView
from pictopics.display.showcase import highlighted_thumbnail, visible_showcases
from pictopics.display.thumbnails import as_webp
from pictopics.report.page import as_base64, render
from pictopics.report.recurrence import shown_recurrence
from pictopics.topics.matching import RECURS

TOPICS_SHOWN, MOTIFS_SHOWN, IMAGES_SHOWN, SIDE = 24, 4, 4, 160


def topics_as_html(view: TopicView) -> str:
    topics = view.topic_table().to_dict("records")[:TOPICS_SHOWN]
    recurrence, names = shown_recurrence(view), view.motifs.names if view.motifs else []
    for column, (topic, case) in enumerate(zip(topics, visible_showcases(view), strict=False)):
        topic["recurrence"] = recurrence[column]
        topic["motifs"] = [(names[m][0], part) for m, part in view.motifs_of_topics[column]]
        topic["pictures"] = []
        for row in [row for row in case.exemplars if row in view.state.gallery][:IMAGES_SHOWN]:
            image = highlighted_thumbnail(view, row, column)
            image.thumbnail((SIDE, SIDE))
            topic["pictures"].append((view.state.ids[row], as_base64(as_webp(image))))
    return render(
        "notebook.html",
        topics=topics,
        n_topics=len(view),
        n_images=len(view.state.ids),
        n_recurring=None if None in recurrence else int((view.recurrence >= RECURS).sum()),
        recurs=RECURS,
        motifs_shown=MOTIFS_SHOWN,
    )
