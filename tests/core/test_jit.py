import numba.core.caching

from paarvai.core.jit import compile_kernel


def add_one(value):
    return value + 1


def test_kernel_compiles_without_a_writable_cache_directory(monkeypatch):
    def raise_read_only(locator):
        raise OSError("Read-only file system")

    assert compile_kernel(add_one).stats.cache_path
    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", raise_read_only)
    kernel = compile_kernel(fastmath=True)(add_one)
    assert (kernel(1), kernel.stats.cache_path) == (2, None)
