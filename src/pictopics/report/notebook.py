"""A model's topics as pictures, for a notebook."""

from pictopics.core.view import TopicView
from pictopics.display.showcase import highlighted_thumbnail, visible_showcases
from pictopics.display.thumbnails import as_webp
from pictopics.report.page import as_base64, render

TOPICS_SHOWN, IMAGES_SHOWN, SIDE = 24, 4, 160


def topics_as_html(view: TopicView) -> str:
    topics = view.topic_table().to_dict("records")[:TOPICS_SHOWN]
    for column, (topic, case) in enumerate(zip(topics, visible_showcases(view), strict=False)):
        topic["pictures"] = []
        for row in [row for row in case.exemplars if row in view.state.gallery][:IMAGES_SHOWN]:
            image = highlighted_thumbnail(view, row, column)
            image.thumbnail((SIDE, SIDE))
            topic["pictures"].append((view.state.ids[row], as_base64(as_webp(image))))
    return render("notebook.html", topics=topics, n_topics=len(view), n_images=len(view.state.ids))
