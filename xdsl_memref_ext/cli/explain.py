"""`memref-ext explain`."""

from argparse import Namespace

from xdsl_memref_ext.cli.inputs import interruptible, machine_of, module_of
from xdsl_memref_ext.cli.outputs import check_outputs, write_outputs
from xdsl_memref_ext.explanation import Explanation


def main(options: Namespace) -> None:
    check_outputs([options.svg], [options.input])
    with interruptible():
        explanation = Explanation(module_of(options), machine_of(options).target)
        pictures = {options.svg: explanation.svg().encode()} if options.svg else {}
    write_outputs(pictures)
    print(explanation)
