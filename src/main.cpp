int main() { return STRAIT_VERSION[0] == 0; }
