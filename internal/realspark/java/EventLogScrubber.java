import com.fasterxml.jackson.databind.*;
import com.fasterxml.jackson.databind.node.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.regex.*;
import org.apache.spark.SparkConf;
import org.apache.spark.io.*;

/**
 * EventLogScrubber SOURCE TARGET NAME... copies the logs in each SOURCE/NAME to TARGET/NAME, without the paths and the user
 * of this machine. It writes with Spark's own codecs: the codec of the source, or zstd for an uncompressed source.
 */
public class EventLogScrubber {
  static final Pattern ABSOLUTE_PATH = Pattern.compile("(?<![\\w/])(file:/*)?/([\\w.@+-]+/)+[\\w.@+*-]*");

  public static void main(String[] args) throws IOException {
    Path source = Paths.get(args[0]);
    for (String name : Arrays.copyOfRange(args, 2, args.length)) {
      for (Path file : Files.walk(source.resolve(name)).filter(Files::isRegularFile).toArray(Path[]::new)) {
        if (!file.getFileName().toString().startsWith(".")) copyFile(file, Paths.get(args[1]).resolve(source.relativize(file)));
      }
    }
  }

  static void copyFile(Path source, Path target) throws IOException {
    Files.createDirectories(target.getParent());
    if (Files.size(source) == 0) {
      Files.write(target, new byte[0]);
      return;
    }
    String[] nameParts = source.getFileName().toString().split("\\.");
    boolean isCompressed = nameParts.length > 1;
    CompressionCodec codec = CompressionCodec$.MODULE$.createCodec(new SparkConf(), isCompressed ? nameParts[1] : "zstd");
    InputStream stored = Files.newInputStream(source);
    InputStream input = isCompressed ? codec.compressedInputStream(stored) : stored;
    OutputStream output = codec.compressedOutputStream(new FileOutputStream(target + (isCompressed ? "" : ".zstd")));
    try (BufferedReader reader = new BufferedReader(new InputStreamReader(input, StandardCharsets.UTF_8));
        Writer writer = new OutputStreamWriter(output, StandardCharsets.UTF_8)) {
      for (String line = reader.readLine(); line != null; line = reader.readLine()) {
        writer.write(scrubLine(line) + "\n");
      }
    }
  }

  static String scrubLine(String line) throws IOException {
    if (line.startsWith("{\"Event\":\"SparkListenerEnvironmentUpdate\"")) {
      ObjectNode event = (ObjectNode) new ObjectMapper().readTree(line);
      event.remove(Arrays.asList("Hadoop Properties", "System Properties", "Metrics Properties", "Classpath Entries"));
      line = event.toString();
    }
    return ABSOLUTE_PATH.matcher(line).replaceAll("/path").replace("\"" + System.getProperty("user.name") + "\"", "\"spark\"");
  }
}
