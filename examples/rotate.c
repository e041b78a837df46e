/* Calls rotate.mlir from C:

     memref-ext build rotate.mlir -o rotate.o --header rotate.h
     cc -I. rotate.c rotate.o -o rotate && ./rotate
*/
#include <stdio.h>
#include <stdlib.h>

#include "rotate.h"

int main(void) {
  int8_t pixels[] = "abcdef";
  memref_2d_i8 image = {pixels, pixels, 0, {2, 3}, {3, 1}}, rotated;
  _mlir_ciface_rotate(&rotated, &image);
  for (int64_t row = 0; row < rotated.sizes[0]; row++) {
    int8_t *start = rotated.aligned + rotated.offset + row * rotated.strides[0];
    printf("%.*s\n", (int)rotated.sizes[1], (char *)start);
  }
  free(rotated.allocated);
  return 0;
}
