#include <slipstick/program.h>

int main(int argc, char** argv) { return slipstick::run_program(argc, argv); }
