"""Compiling hot loops with numba, with a cache that cannot go stale.

numba does not recompile a cached function when a function that it calls changes in another file. So
we name the cache folder after the source of all modules that hold kernels.
"""

import fcntl
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.runtime import rtsys

from charmtag.compute.cache import kernel_folder
from charmtag.core.errors import require_internals

Function = TypeVar("Function", bound=Callable[..., Any])
_INTERNALS = (
    "compile",
    "_cache._load_overload",
    "_cache.load_overload",
    "_compilation_chain_init_hook",
)


def kernel(function: Function) -> Function:
    """Compile `function` on first use. Division by zero gives inf or NaN, as in NumPy.

    Other threads run meanwhile, and a product and a sum may be fused into one rounding.
    """
    return _compiled(function)


def kernel_in_place(function: Function) -> Function:
    """Like `kernel`, for a function that neither creates nor returns an array.

    numba then does not count references to the arguments, which is most of the cost of a small
    call.
    """
    return _compiled(function, _nrt=False)


def kernel_inlined(function: Function) -> Function:
    """Like `kernel_in_place`, but copied into each caller, whose loop can then use SIMD."""
    return _compiled(function, _nrt=False, forceinline=True)


def kernel_summing(function: Function) -> Function:
    """Like `kernel_inlined`, but free to reorder additions, which a sum needs for SIMD."""
    return _compiled(function, "reassoc", _nrt=False, forceinline=True)


def _compiled(function: Function, *liberties: str, **options: bool) -> Function:
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(kernel_folder())
    try:
        dispatcher = numba.njit(
            cache=True,
            error_model="numpy",
            nogil=True,
            no_cfunc_wrapper=True,  # nothing calls a kernel from C, and this saves compile time
            fastmath={"contract", *liberties},
            **options,
        )(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    if not numba.config.DISABLE_JIT:
        require_internals(f"numba {numba.__version__}", dispatcher, _INTERNALS)
        dispatcher.compile = _one_process_at_a_time(dispatcher.compile, function.__name__)
        _load_without_the_compiler(dispatcher)
    return cast(Function, dispatcher)


def _load_without_the_compiler(dispatcher: Any) -> None:
    """Load cached kernels without importing numba's compiler, which saves most of a second.

    numba would import all that it needs to compile, including SciPy and other libraries'
    extensions. Cached code needs only numba's runtime. A real compilation still imports the rest.
    """
    load = dispatcher._cache._load_overload

    def load_overload(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return load(signature, context)

    dispatcher._cache.load_overload = load_overload
    dispatcher._compilation_chain_init_hook = lambda: None


def _one_process_at_a_time(compile_for: Callable[[Any], Any], name: str) -> Callable[[Any], Any]:
    """Let jobs that start together wait for the first one's result, not compile it again."""

    def locked(signature: Any) -> Any:
        with (kernel_folder() / f"{name}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX)
            except OSError:  # a file system without locks only costs repeated work
                return compile_for(signature)
            return compile_for(signature)

    return locked
