from io import BytesIO

import matplotlib
import numpy as np
import pytest

from cellmotility.plots import fonts, panels


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(matplotlib, "get_cachedir", lambda: str(tmp_path))
    fonts._small_copy.cache_clear()
    yield tmp_path
    fonts._small_copy.cache_clear()


def pixels(figure):
    figure.canvas.draw()
    return np.array(figure.canvas.buffer_rgba())


def test_the_small_font_draws_the_same_and_a_damaged_one_is_made_again(cache):
    for _ in range(2):
        figure, (ax,) = panels()
        figure.set_layout_engine(None)
        ax.set(xlabel="Track Δ (µm²)", ylabel="контроль", title="$x^2$")
        before = pixels(figure)
        fonts.use_small_fonts(figure)
        (copy,) = cache.rglob("*.ttf")
        assert ax.xaxis.label.get_fontproperties().get_file() == str(copy)
        assert ax.yaxis.label.get_fontproperties().get_file() is None
        np.testing.assert_array_equal(pixels(figure), before)
        figure.savefig(BytesIO(), format="pdf")
        copy.unlink()
        copy.write_bytes(b"damaged")
        fonts._small_copy.cache_clear()
