"""The methods of `VisualTopicModel`, in groups. They check arguments and call the stages."""
