"""Does the cells' super-diffusion survive when the motion that they share is taken out?"""

from cellmotility.measures.drift import remove_drift
from cellmotility.statistics.steps import about_common_motion
from cellmotility.statistics.tamsd import PowerLaw, tamsd
from cellmotility.tracks.core import Tracks


def own_spreading(
    tracks: Tracks, max_lag: float, unsteady: bool, bootstraps: int = 1000, seed: int = 0
) -> PowerLaw:
    """α without the mean velocity or, if that is `unsteady`, without each frame's mean step."""
    own = remove_drift(tracks) if unsteady else about_common_motion(tracks)
    return tamsd(own, max_lag).fit(bootstraps=bootstraps, seed=seed)
