// Runs until the file "end" exists. It calls `light` only once "late" does, so that is compiled late.

import java.io.File;

class Host {
  static long sink;

  static void heavy() {
    for (int step = 0; step < 3_000_000; step++) sink = sink * 31 + step;
  }

  static void light() {
    for (int step = 0; step < 1_000_000; step++) sink = sink * 31 + step;
  }

  public static void main(String[] words) {
    for (int round = 0; round < 200; round++) heavy();
    System.out.println("pid " + ProcessHandle.current().pid() + " .");
    while (!new File("end").exists()) {
      heavy();
      if (new File("late").exists()) light();
    }
  }
}
