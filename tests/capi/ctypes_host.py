"""Bakes through ctypes from several threads. Usage: ctypes_host.py LIBRARY MODEL PACK"""

import array
import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, byref, c_char_p, c_double, c_size_t, c_uint32, c_void_p
from pathlib import Path

OK, BAD_INPUT, BAD_USAGE, CANCELLED = range(4)
Progress = ctypes.CFUNCTYPE(None, c_void_p, c_double)

library = ctypes.CDLL(sys.argv[1])
library.mbCreateBaker.restype = c_void_p
library.mbBakerError.restype = c_char_p
library.mbBakedPack.restype = c_void_p


class VertexArray(ctypes.Structure):
    _fields_ = (
        ("semantic", c_uint32),
        ("index", c_uint32),
        ("data", c_void_p),
        ("stride", c_size_t),
    )


class MeshArrays(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("vertex_count", c_size_t),
        ("triangle_count", c_size_t),
        ("arrays", POINTER(VertexArray)),
        ("array_count", c_uint32),
        ("index_bytes", c_uint32),
        ("indices", c_void_p),
        ("morph_targets", c_void_p),
        ("morph_target_count", c_uint32),
    )


def pack_of(baker):
    size = c_size_t()
    return ctypes.string_at(library.mbBakedPack(baker, byref(size)), size.value)


def bake_file(baker):
    shares = []
    progress = Progress(lambda _, done: shares.append(done))
    library.mbSetProgress(baker, progress, None)
    assert library.mbSetOption(baker, b"lod", b"true") == OK
    assert library.mbBakeFile(baker, sys.argv[2].encode()) == OK
    assert pack_of(baker) == Path(sys.argv[3]).read_bytes()
    assert shares and shares == sorted(shares)


def bake_arrays(baker):
    corners = array.array("f", [0, 0, 0, 1, 0, 0, 0, 1, 0])
    positions = VertexArray(0, 0, corners.buffer_info()[0], 0)
    mesh = MeshArrays("nœud".encode(), 3, 1, ctypes.pointer(positions), 1)
    assert library.mbAddMesh(baker, byref(mesh)) == OK
    assert library.mbBakeArrays(baker) == OK
    assert pack_of(baker).startswith(b"\x89MLPK")


def cancel(baker):
    progress = Progress(lambda _, done: library.mbCancelBake(baker))
    library.mbSetProgress(baker, progress, None)
    assert library.mbBakeFile(baker, sys.argv[2].encode()) == CANCELLED
    assert pack_of(baker) == b""


def fail(baker):
    assert library.mbSetOption(baker, b"max-vertice", b"3") == BAD_USAGE
    assert b"did you mean max-vertices" in library.mbBakerError(baker)
    assert library.mbBakeFile(baker, "absent é.obj".encode()) == BAD_INPUT
    assert "absent é.obj" in library.mbBakerError(baker).decode()


def run(task):
    baker = c_void_p(library.mbCreateBaker())
    task(baker)
    library.mbDestroyBaker(baker)
    return task.__name__


with ThreadPoolExecutor(4) as pool:
    print(*pool.map(run, (bake_file, cancel, bake_arrays, fail, bake_file)))
