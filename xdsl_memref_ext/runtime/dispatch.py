"""Native code that finds the kernel for a call of a loop nest, and runs it on threads."""

from xdsl.dialects.builtin import i32, i64
from xdsl.ir import SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.runtime import cpython
from xdsl_memref_ext.transforms.emitter import Values
from xdsl_memref_ext.transforms.llvm_types import POINTER
from xdsl_memref_ext.transforms.module_symbols import PREFIX
from xdsl_memref_ext.transforms.pointer_emitter import WORD, PointerEmitter, define_function
from xdsl_memref_ext.transforms.to_llvm.support import support

# The words of a site. CREDIT is how many more iterations run slowly before Python is asked.
KERNELS, CREDIT, PYTHON_SITE = range(3)
# The words of a kernel. One without threads sends its inputs to the original loops.
NEXT, ACCEPTS, RUN, THREADS = range(4)
# The words of a thread's job.
_RUN, _PARAMETERS, _PART, _PARTS, _THREAD, _STATUS, _JOB_WORDS = range(7)

MAX_THREADS = 64
FALL_BACK, DONE, RAISED = range(3)


def _work(emit: PointerEmitter, job: SSAValue) -> SSAValue:
    emit.call(
        emit.pointer_word(job, _RUN), *(emit.word(job, k) for k in (_PARAMETERS, _PART, _PARTS))
    )
    return emit.null()


@support(POINTER, POINTER, i64)
def run_on_threads(emit: PointerEmitter, run: SSAValue, parameters: SSAValue, parts: Num) -> None:
    """Threads last for one call, so a fork finds none. The caller fills in for any that fails."""
    worker = define_function(emit.symbols, PREFIX + "work", [POINTER], _work, exported=False)
    jobs = emit.slot(MAX_THREADS * _JOB_WORDS * WORD)

    def start(part: Num) -> None:
        job = emit.at(jobs, part * _JOB_WORDS * WORD)
        emit.set_words(job, _RUN, run, parameters, part, parts)
        thread = emit.at(job, _THREAD * WORD)
        status = emit.call(
            "pthread_create", thread, emit.null(), emit.symbol_address(worker), job, result=i32
        )
        emit.set_words(job, _STATUS, emit.number(status))

    def finish(part: Num) -> None:
        job = emit.at(jobs, part * _JOB_WORDS * WORD)
        started = fn.eq(emit.word(job, _STATUS), 0)
        with emit.when(started):
            emit.call("pthread_join", emit.word(job, _THREAD), emit.null(), result=i32)
        with emit.when(fn.negation(started)):
            _work(emit, job)

    emit.loop(1, parts, start, as_written=True)
    emit.call(run, parameters, 0, parts)
    emit.loop(1, parts, finish, as_written=True)


@support(POINTER, POINTER, POINTER, i64, result=i64)
def dispatch(
    emit: PointerEmitter, context: SSAValue, site: SSAValue, parameters: SSAValue, work: Num
) -> Num:
    def refuses(kernel: SSAValue) -> Num:
        (accepts,) = emit.branch(
            emit.is_null(kernel),
            lambda: [emit.integer(1)],
            lambda: [emit.call(emit.pointer_word(kernel, ACCEPTS), parameters, result=i64)],
        )
        return fn.eq(emit.number(accepts), 0)

    def find() -> Values:
        return emit.loop_while(
            refuses,
            lambda kernel: [emit.pointer_word(kernel, NEXT)],
            [emit.pointer_word(site, KERNELS)],
        )

    def ask_python() -> Values:
        returned = cpython.call_python(
            emit, emit.pointer_word(site, PYTHON_SITE), context, parameters
        )
        emit.set_words(outcome, 0, fn.select(fn.eq(returned, 0), RAISED, FALL_BACK))
        return emit.branch(fn.eq(returned, 0), lambda: [emit.null()], find)

    def miss() -> Values:
        emit.set_words(site, CREDIT, credit := emit.word(site, CREDIT) - work)
        return emit.branch(fn.le(credit, 0), ask_python, lambda: [emit.null()])

    emit.assume_no_overflow = True
    outcome, (known,) = emit.slot_of(FALL_BACK), find()
    (kernel,) = emit.branch(emit.is_null(known), miss, lambda: [known])
    with emit.when(fn.negation(emit.is_null(kernel))):
        run, threads = emit.pointer_word(kernel, RUN), emit.word(kernel, THREADS)
        with emit.when(fn.lt(0, threads)):
            emit.branch(
                fn.eq(threads, 1),
                lambda: emit.call(run, parameters, 0, 1),
                lambda: run_on_threads(emit, run, parameters, threads),
            )
            emit.set_words(outcome, 0, DONE)
    return emit.word(outcome, 0)
