import os
import tempfile

from pictopics.encoders.spec import FeatureSpec
from pictopics.features.cache import FeatureCache

SPEC = FeatureSpec(encoder="some/encoder", revision="abc", n_layers=12)


def test_a_denied_folder_is_tried_once_on_windows(tmp_path, monkeypatch):
    """There `os.access` calls the folder writable, so tempfile would try name after name."""
    cache, tries, real_open = FeatureCache(tmp_path, SPEC, "cpu"), [], os.open

    def denying(path, *arguments, **options):
        if str(path).startswith(str(tmp_path)):
            tries.append(path)
            raise PermissionError(13, "Access is denied")
        return real_open(path, *arguments, **options)

    class Windows:
        name = "nt"

        def __getattr__(self, name):
            return getattr(os, name)

    monkeypatch.setattr(os, "open", denying)
    monkeypatch.setattr(tempfile, "_os", Windows())
    monkeypatch.setattr(tempfile, "TMP_MAX", 50)
    assert not cache.prepare_to_write()
    assert len(tries) == 1


def test_what_the_first_release_encoded_on_mps_is_not_reused(tmp_path):
    assert FeatureCache(tmp_path, SPEC, "mps").folder.name != "features-fccd114eab510802"
