"""Native code that finds the kernel for a call of a loop nest, and runs it on threads."""

from xdsl.dialects.builtin import i32, i64
from xdsl.ir import SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.runtime import cpython
from xdsl_memref_ext.transforms.llvm_types import POINTER
from xdsl_memref_ext.transforms.loops.kernel import allocate_scratch, scratch_start
from xdsl_memref_ext.transforms.module_symbols import PREFIX
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.pointer_emitter import WORD, PointerEmitter, define_function
from xdsl_memref_ext.transforms.to_llvm.support import prefer_huge_pages, support

# The words of a site. CREDIT is how many more iterations run slowly before Python is asked.
KERNELS, CREDIT, PYTHON_SITE = range(3)
# The words of a kernel. One without threads sends its inputs to the original loops. ACCEPTS
# gives 0 for inputs that it refuses, and else one more than the bytes of scratch memory they need.
NEXT, ACCEPTS, RUN, THREADS, SHARES = range(5)
# The words of the job that the threads of one call have in common.
_KERNEL, _PARAMETERS, _SCRATCH_BYTES, _TAKEN = range(4)

MAX_THREADS = 64
FALL_BACK, DONE, RAISED = range(3)


def _work(emit: PointerEmitter, job: SSAValue) -> SSAValue:
    """Take shares while any are left, so that a late or slow thread holds no other up."""
    kernel = emit.pointer_word(job, _KERNEL)
    shares, size = emit.word(kernel, SHARES), emit.word(job, _SCRATCH_BYTES)
    memory = allocate_scratch(emit, size)
    arguments = emit.word(job, _PARAMETERS), scratch_start(emit, memory)

    def take(guess: SSAValue) -> Values:
        share = emit.number(guess)
        won, taken = emit.compare_exchange(
            emit.at(job, _TAKEN * WORD), guess, emit.integer(share + 1)
        )
        with emit.when(emit.number(won)):
            emit.call(emit.pointer_word(kernel, RUN), *arguments, share)
        return [emit.integer(emit.number(taken) + emit.number(won))]

    with emit.when(fn.negation(emit.is_null(memory))):
        prefer_huge_pages(emit, memory, size)
        emit.loop_while(lambda guess: fn.lt(emit.number(guess), shares), take, [emit.integer(0)])
        emit.call("free", memory)
    return emit.null()


@support(POINTER, POINTER, i64, result=i64)
def run_shares(
    emit: PointerEmitter, kernel: SSAValue, parameters: SSAValue, scratch_bytes: Num
) -> Num:
    """Threads last for one call, so a fork finds none. Any one that gets its memory is enough."""
    worker = define_function(emit.symbols, PREFIX + "work", [POINTER], _work, exported=False)
    job, threads = emit.slot_of(kernel, parameters, scratch_bytes, 0), emit.slot(MAX_THREADS * WORD)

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
    return fn.select(fn.eq(emit.word(job, _TAKEN), 0), FALL_BACK, DONE)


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
        emit.set_words(scratch_bytes, 0, emit.number(accepts) - 1)
        return fn.eq(emit.number(accepts), 0)

    def find() -> Values:
        return emit.loop_while(
            refuses,
            lambda kernel: [emit.pointer_word(kernel, NEXT)],
            [emit.pointer_word(site, KERNELS)],
        )

    def run_alone() -> None:
        emit.call(emit.pointer_word(kernel, RUN), parameters, 0, 0)
        emit.set_words(outcome, 0, DONE)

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
    outcome, scratch_bytes = emit.slot_of(FALL_BACK), emit.slot(WORD)
    (known,) = find()
    (kernel,) = emit.branch(emit.is_null(known), miss, lambda: [known])
    with emit.when(fn.negation(emit.is_null(kernel))):
        threads, size = emit.word(kernel, THREADS), emit.word(scratch_bytes, 0)
        with emit.when(fn.lt(0, threads)):
            emit.branch(
                fn.all_of(fn.eq(threads, 1), fn.eq(size, 0)),
                run_alone,
                lambda: emit.set_words(outcome, 0, run_shares(emit, kernel, parameters, size)),
            )
    return emit.word(outcome, 0)
