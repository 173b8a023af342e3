"""Import LightGBM, whose wheels need the system's OpenMP library."""

from types import ModuleType

from fraudlang.errors import FraudlangError


def load_lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise FraudlangError(
            "Training this model needs LightGBM, which cannot load the system's OpenMP library. "
            "Install that: `brew install libomp` on macOS, `apt install libgomp1` on Debian or "
            f"Ubuntu, `dnf install libgomp` on Fedora. ({' '.join(str(error).split())[:300]})"
        ) from error
    return lightgbm
