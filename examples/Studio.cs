// A C# host of the reverb plugin, for the manual: a worker thread renders while the main thread waits.

using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

public static class Studio {
  [DllImport("reverb")] static extern void process_block(float[] block, UIntPtr count);

  static readonly float[] noise = new float[512];
  static readonly float[] block = new float[512];

  static void Render(int blocks) {
    for (int done = 0; done < blocks; done++) {
      noise.CopyTo(block, 0);
      process_block(block, (UIntPtr)block.Length);
    }
  }

  [MethodImpl(MethodImplOptions.NoInlining)]
  static void RenderPreview() { Render(30000); }

  [MethodImpl(MethodImplOptions.NoInlining)]
  static void RenderSong() { Render(90000); }

  static void Work() {
    RenderPreview();
    RenderSong();
  }

  public static void Main() {
    var random = new Random();
    for (int at = 0; at < noise.Length; at++) noise[at] = (float)random.NextDouble() - 0.5f;
    var worker = new Thread(Work) { Name = "renderer" };
    worker.Start();
    worker.Join();
  }
}
