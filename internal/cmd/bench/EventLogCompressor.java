import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.apache.spark.SparkConf;
import org.apache.spark.io.*;

/** EventLogCompressor FILE CODEC... writes FILE.CODEC with each of Spark's codecs. */
public class EventLogCompressor {
  public static void main(String[] args) throws IOException {
    for (String codecName : Arrays.copyOfRange(args, 1, args.length)) {
      CompressionCodec codec = CompressionCodec$.MODULE$.createCodec(new SparkConf(), codecName);
      try (OutputStream output = codec.compressedOutputStream(new BufferedOutputStream(new FileOutputStream(args[0] + "." + codecName)))) {
        Files.copy(Paths.get(args[0]), output);
      }
    }
  }
}
