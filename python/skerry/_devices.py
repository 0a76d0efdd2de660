"""Arrays that lie on a device, which come and go through DLPack."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._types import DTYPES

_DLPACK_CUDA = 2


class DeviceArray:
    """An image's plane or a tensor on a device, from a pipeline with `device_outputs`.

    `torch.from_dlpack` and its like take one on CUDA without a copy. `numpy.asarray` copies it to the host.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    device: str
    """As a target is named: "cuda:0"."""

    def __init__(self, data: _core.Data) -> None:
        self._data = data
        self.shape, self.dtype, self.device = tuple(data.shape), DTYPES[data.type().dtype], data.space

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"an array on {self.device} needs a copy to be NumPy's")
        return np.asarray(self._data.to_host().arrays(True)[0], dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        api, number = self.device.split(":")
        if api != "cuda":
            raise BufferError(f"memory on {self.device} cannot be shared; copy it with numpy.asarray")
        return _DLPACK_CUDA, int(number)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: object = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """It is complete, so any stream may read it."""
        if dl_device not in (None, self.__dlpack_device__()) or copy:
            raise BufferError(f"an array on {self.device} is shared only where it lies; copy it with numpy.asarray")
        return self._data.dlpack()

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray(self).__reduce__()  # type: ignore[return-value]

    def __repr__(self) -> str:
        return f"<DeviceArray {'x'.join(map(str, self.shape))} {self.dtype} on {self.device}>"


def on_device(value: Any) -> DeviceArray | None:
    """A view of an array that lies on a CUDA card, or None for anything else."""
    if isinstance(value, DeviceArray):
        return value
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return None
    return DeviceArray(_core.Data.of_cuda_array(value)) if value.__dlpack_device__()[0] == _DLPACK_CUDA else None
