"""The intrusion study: which of five images does not belong to the topic of the others?"""

from pictopics.evaluation.intrusion.judge import judge_study
from pictopics.evaluation.intrusion.page import build_study
from pictopics.evaluation.intrusion.scoring import StudyResult, score_study

__all__ = ["StudyResult", "build_study", "judge_study", "score_study"]
