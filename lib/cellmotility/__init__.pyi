from .inference.posterior import Posterior as Posterior
from .models import electrotaxis as electrotaxis
from .tracks.core import Tracks as Tracks
from .tracks.datasets import load_dataset as load_dataset
from .tracks.reading import read_tracks as read_tracks
