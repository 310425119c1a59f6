"""The filter banks: Leung and Malik's 48, and Gabor's for spotted coats."""

from functools import cache, lru_cache
from typing import Literal

import numpy as np
from scipy import fft

from pardus.arrays import Floats

type Bank = Literal["lm", "gabor"]

SUPPORT = 49
ROOT_2 = 2**0.5


@cache
def filter_bank(bank: Bank) -> Floats:
    """Return (filters, SUPPORT, SUPPORT), each of unit L1 norm."""
    filters = np.array(_leung_malik() if bank == "lm" else _gabor(), np.float32)
    return np.asarray(filters / np.abs(filters).sum(axis=(1, 2), keepdims=True))


def respond(grey: Floats, bank: Bank) -> Floats:
    """Return (filters, height, width). The picture is reflected at its edges."""
    padded = np.pad(grey, SUPPORT // 2, mode="symmetric")
    shape = tuple(fft.next_fast_len(n, real=True) for n in padded.shape)
    whole = fft.irfft2(fft.rfft2(padded, shape) * _spectra(bank, shape), shape)
    return np.asarray(whole[:, SUPPORT - 1 : padded.shape[0], SUPPORT - 1 : padded.shape[1]])


@lru_cache(4)
def _spectra(bank: Bank, shape: tuple[int, int]) -> Floats:
    return np.asarray(fft.rfft2(filter_bank(bank), shape))


def _leung_malik() -> list[Floats]:
    """Edges and bars at 3 scales and 6 angles, 8 Laplacians of Gaussians, and 4 Gaussians."""
    edges, bars = [], []
    for sigma in (1, ROOT_2, 2):
        for angle in range(6):
            across, along = _axes(np.pi * angle / 6)
            blob = np.exp(-(across**2 + (along / 3) ** 2) / (2 * sigma**2))
            edges.append(across * blob)
            bars.append((across**2 - sigma**2) * blob)
    squared, sigmas = np.hypot(*_axes(0)) ** 2, ROOT_2 ** np.arange(4)
    rings = [(squared - 2 * s**2) * np.exp(-squared / (2 * s**2)) for s in (*sigmas, *3 * sigmas)]
    blobs = [np.exp(-squared / (2 * s**2)) for s in sigmas]
    return [kernel - kernel.mean() for kernel in edges + bars + rings] + blobs


def _gabor() -> list[Floats]:
    """Even and odd waves at 5 lengths and 4 angles."""
    filters = []
    for length in 4 * ROOT_2 ** np.arange(5):
        for angle in range(4):
            across, along = _axes(np.pi * angle / 4)
            envelope = np.exp(-(across**2 + along**2) / (2 * (0.4 * length) ** 2))
            for wave in (np.cos, np.sin):
                values = wave(2 * np.pi * across / length)
                filters.append(envelope * (values - np.average(values, weights=envelope)))
    return filters


def _axes(angle: float) -> tuple[Floats, Floats]:
    y, x = np.indices((SUPPORT, SUPPORT)) - SUPPORT // 2
    return x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
