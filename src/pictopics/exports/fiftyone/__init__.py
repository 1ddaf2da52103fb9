"""A model's images, with their topics and the findings of an audit, as a FiftyOne data set."""
