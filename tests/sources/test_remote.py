import shutil
import sys

import boto3
import pandas as pd
import pytest
import s3fs
from moto.server import ThreadedMotoServer

from pictopics import PictopicsError
from pictopics.sources.collect import collect
from pictopics.sources.remote import path_of
from tests.archives import write_parquet


@pytest.fixture(scope="module", autouse=True)
def bucket(tagged_photos, tmp_path_factory):
    """A real S3 server on loopback, with the photographs loose and in each kind of archive."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    local = tmp_path_factory.mktemp("bucket")
    shutil.copytree(tagged_photos, local / "loose")
    for form in ("zip", "tar", "gztar"):
        shutil.make_archive(local / "packed" / "photos", form, tagged_photos)
    paths = sorted(tagged_photos.rglob("*.png"))
    cells = [(path.read_bytes(), path.relative_to(tagged_photos).as_posix()) for path in paths]
    write_parquet(local / "packed" / "photos.parquet", cells)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            patch.setenv(name, "testing")
        client = boto3.client("s3")
        client.create_bucket(Bucket="bucket")
        for path in (path for path in local.rglob("*") if path.is_file()):
            client.upload_file(path, "bucket", path.relative_to(local).as_posix())
        yield client
    s3fs.S3FileSystem.clear_instance_cache()
    server.stop()


@pytest.mark.parametrize("key", ["loose", "loose/", "packed/photos.zip", "packed/photos.tar"])
def test_a_store_gives_the_model_of_the_folder(key, new_model, tagged_model):
    model = new_model(n_chains=2).fit(f"s3://bucket/{key}")
    assert model.image_topics_.equals(tagged_model.image_topics_)
    assert model.metadata_.equals(tagged_model.metadata_)


@pytest.mark.parametrize("key", ["packed/photos.tar.gz", "packed/photos.parquet", "loose/*/*.png"])
def test_the_command_takes_urls(key, run, model_folder, tmp_path):
    run("transform", model_folder, f"s3://bucket/{key}", "-o", tmp_path / "out.csv")
    found = pd.read_csv(tmp_path / "out.csv").sort_values("image", ignore_index=True)
    assert found.equals(pd.read_csv(model_folder / "image_topics.csv"))


def test_a_table_may_list_urls_or_be_one(new_model, model, photos):
    urls = [f"s3://bucket/loose/{name}" for name in ("blue/002.png", "red/000.png", "red/no.png")]
    found = model.transform(pd.DataFrame({"image": urls}))
    assert list(found["image"]) == ["blue/002.png", "red/000.png"]
    assert list(found.attrs["skipped"]) == ["red/no.png"]
    tagged = new_model(n_chains=0).fit(photos, metadata="s3://bucket/loose/metadata.csv")
    assert "snow" in tagged.view_.state.tags.names


def test_a_later_call_sees_what_has_changed(bucket):
    for key, body, expected in (("a.png", b"1", [b"1"]), ("b.png", b"2", [b"1", b"2"])):
        bucket.put_object(Bucket="bucket", Key=f"growing/{key}", Body=body)
        assert [item.read() for item in collect("s3://bucket/growing").items] == expected


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("s3://bucket/nothing", "does not exist"),
        ("s3://other/x", "does not exist"),
        ("zz://a/b", "zz"),
    ],
)
def test_a_wrong_address_is_refused(url, cause):
    with pytest.raises(PictopicsError, match=f"Cannot read .*{cause}"):
        collect(url)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    with pytest.raises(PictopicsError, match=r"pip install.*\[s3\]"):
        collect("s3://bucket/loose")


def test_secrets_in_a_url_reach_no_id():
    assert path_of("https://me:word@host/a.zip?signature=1").as_posix() == "/https:/host/a.zip"


def test_urls_that_differ_only_in_their_query_keep_apart():
    urls = [f"http://127.0.0.1/image?id={number}" for number in range(2)]
    ids = {item.id for item in collect(pd.DataFrame({"image": urls})).items}
    assert len(ids) == 2
    assert not any("id=" in id_ for id_ in ids)
