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
NEXT, ACCEPTS, RUN, THREADS, SHARES = range(5)
# The words of the job that the threads of one call have in common.
_KERNEL, _PARAMETERS, _TAKEN = range(3)

MAX_THREADS = 64
FALL_BACK, DONE, RAISED = range(3)


def _work(emit: PointerEmitter, job: SSAValue) -> SSAValue:
    """Take shares while any are left, so that a late or slow thread holds no other up."""
    kernel = emit.pointer_word(job, _KERNEL)
    shares = emit.word(kernel, SHARES)

    def take(guess: SSAValue) -> Values:
        share = emit.number(guess)
        won, taken = emit.compare_exchange(
            emit.at(job, _TAKEN * WORD), guess, emit.integer(share + 1)
        )
        with emit.when(emit.number(won)):
            emit.call(emit.pointer_word(kernel, RUN), emit.word(job, _PARAMETERS), share)
        return [emit.integer(emit.number(taken) + emit.number(won))]

    emit.loop_while(lambda guess: fn.lt(emit.number(guess), shares), take, [emit.integer(0)])
    return emit.null()


@support(POINTER, POINTER)
def run_on_threads(emit: PointerEmitter, kernel: SSAValue, parameters: SSAValue) -> None:
    """Threads last for one call, so a fork finds none. It does no harm if some fail to start."""
    worker = define_function(emit.symbols, PREFIX + "work", [POINTER], _work, exported=False)
    job, threads = emit.slot_of(kernel, parameters, 0), emit.slot(MAX_THREADS * WORD)

    def start(_: Num, started: SSAValue) -> Values:
        count = emit.number(started)
        arguments = emit.at(threads, count * WORD), emit.null(), emit.symbol_address(worker), job
        status = emit.call("pthread_create", *arguments, result=i32)
        return [emit.integer(count + fn.eq(emit.number(status), 0))]

    def finish(thread: Num) -> None:
        emit.call("pthread_join", emit.word(threads, thread), emit.null(), result=i32)

    (started,) = emit.loop(1, emit.word(kernel, THREADS), start, [emit.integer(0)], as_written=True)
    emit.call(worker, job, result=POINTER)
    emit.loop(0, emit.number(started), finish, as_written=True)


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
                lambda: emit.call(run, parameters, 0),
                lambda: run_on_threads(emit, kernel, parameters),
            )
            emit.set_words(outcome, 0, DONE)
    return emit.word(outcome, 0)
