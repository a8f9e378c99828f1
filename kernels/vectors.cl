// The vector at an address that is only aligned for its elements, to read or to assign to. PoCL's vload and vstore
// move two elements at a time, which is four times as slow.
#define VECTOR_AT(space, type, pointer) (((space struct __attribute__((packed)) { type lanes; }*)(pointer))->lanes)
