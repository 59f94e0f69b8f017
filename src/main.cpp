#include "cli/cli.h"

int main(int argc, char** argv) { return strait::run_command_line(argc, argv, STRAIT_VERSION); }
