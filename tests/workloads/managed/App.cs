// A C# host of the plugin. It runs for so many seconds, or with 0 until the file "end" exists.
//
//   App.dll split SECONDS     two methods call the plugin 3 : 1
//   App.dll collect SECONDS   the same, beside a thread that forces collections
//   App.dll twisted SECONDS   it is called from a catch block, from a callback of native code, and by the framework
//   App.dll dynamic SECONDS   it is called by dynamic methods that are freed, each with a caller of its own name
//   App.dll load SECONDS      a worker calls it while the first thread waits

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

public static class App {
  delegate int Comparison(IntPtr left, IntPtr right);

  [DllImport("plugin")] public static extern void plugin_round(uint number);
  [DllImport("msvcrt")] static extern void qsort(int[] items, UIntPtr count, UIntPtr size, Comparison compare);
  [DllImport("kernel32")] static extern int GetCurrentProcessId();
  [DllImport("libc")] static extern int getpid();

  [MethodImpl(MethodImplOptions.NoInlining)]
  static uint Heavy(uint number) {
    for (int step = 0; step < 3; step++) {
      plugin_round(number++);  // the line of Heavy
    }
    return number;
  }

  [MethodImpl(MethodImplOptions.NoInlining)]
  static uint Light(uint number) {
    plugin_round(number++);  // the line of Light
    return number;
  }

  [MethodImpl(MethodImplOptions.NoInlining)]
  static void Catching(uint number) {
    try {
      throw new InvalidOperationException();
    } catch (InvalidOperationException) {
      for (int step = 0; step < 10; step++) Light(number++);
    }
  }

  [MethodImpl(MethodImplOptions.NoInlining)]
  static int Compare(IntPtr left, IntPtr right) {
    for (uint step = 0; step < 10; step++) Light(step);
    return 0;
  }

  [MethodImpl(MethodImplOptions.NoInlining)]
  static void Twisted(uint number) {
    Catching(number);
    qsort(new int[2], (UIntPtr)2, (UIntPtr)4, Compare);
    new List<string> {"a", "b"}.Sort((left, right) => Compare(IntPtr.Zero, IntPtr.Zero));
  }

  [MethodImpl(MethodImplOptions.NoInlining)]
  public static void CalleeOfEven() {
    for (uint step = 0; step < 300; step++) Light(step);
  }

  [MethodImpl(MethodImplOptions.NoInlining)]
  public static void CalleeOfOdd() {
    for (uint step = 0; step < 300; step++) Light(step);
  }

  [MethodImpl(MethodImplOptions.NoInlining)]
  static void RunDynamic(string name) {
    Expression call = Expression.Call(typeof(App).GetMethod("CalleeOf" + name));
    Expression.Lambda<Func<int>>(Expression.Block(call, call, Expression.Constant(0)), "Made" + name, null).Compile()();
  }

  static void Collect() {
    GC.Collect();
    GC.WaitForPendingFinalizers();
  }

  static void Run(string mode, double seconds) {
    var clock = Stopwatch.StartNew();
    uint number = 0;
    for (int round = 0; seconds > 0 ? clock.Elapsed.TotalSeconds < seconds : !File.Exists("end"); round++) {
      if (mode == "twisted") {
        Twisted(number++);
      } else if (mode == "dynamic") {
        RunDynamic(round % 2 == 0 ? "Even" : "Odd");
        for (int count = 0; count < 3; count++) Collect();
      } else {
        for (int count = 0; count < 20; count++) number = Light(Heavy(number));
      }
    }
  }

  static void Main(string[] words) {
    Console.WriteLine("pid " + (Path.DirectorySeparatorChar == '/' ? getpid() : GetCurrentProcessId()) + " .");
    ThreadStart run = () => Run(words[0], double.Parse(words[1]));
    if (words[0] == "collect") {
      new Thread(() => {
        for (;; Thread.Sleep(5)) Collect();
      }) {IsBackground = true}.Start();
    }
    if (words[0] == "load") {
      var worker = new Thread(run) {Name = "worker"};
      worker.Start();
      worker.Join();
    } else {
      run();
    }
    Console.WriteLine("done");
  }
}
