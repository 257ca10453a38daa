import pytest
from slugs import slugify


@pytest.mark.parametrize(
    "title, slug",
    [
        ("Hello World", "hello-world"),
        ("  What?  Now!  ", "what-now"),
        ("Salt & pepper", "salt-pepper"),
        ("a very long title about nothing", "a-very-long-title-ab"),
        ("nineteen characters and more", "nineteen-characters"),
        ("", ""),
    ],
)
def test_slugify(title, slug):
    assert slugify(title) == slug
