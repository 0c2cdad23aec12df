"""Where `gnnviz.show` leaves a document, for the window to open and then delete."""

from pathlib import Path

import platformdirs


def handover_folder() -> Path:
    return platformdirs.user_cache_path("gnnviz") / "shown"
