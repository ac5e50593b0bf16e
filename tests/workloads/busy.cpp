// With plugin.cpp, a program that is busy for half a second.

extern "C" void plugin_round(unsigned number);

int main() {
  for (unsigned number = 0; number < 1500; ++number) plugin_round(number);
}
