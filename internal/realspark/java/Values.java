import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.spark.network.util.JavaUtils;

/**
 * Reads lines of a key, a tab and a value in Base64, and prints how the key's registry entry parses each value:
 * "=" and the result, or "rejected". The key "bytes" stands for Spark's plain parser of sizes.
 */
public class Values {
  public static void main(String[] args) throws Exception {
    Map<String, Object> entries = Reflect.loadRegistry(new HashSet<>());
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
    for (String line; (line = in.readLine()) != null; ) {
      String[] cells = line.split("\t", -1);
      String value = new String(Base64.getDecoder().decode(cells[1]), StandardCharsets.UTF_8);
      Object result = cells[0].equals("bytes") ? parseBytes(value) : Reflect.convertValue(entries.get(cells[0]), value);
      System.out.println(result == null ? "rejected" : "=" + result);
    }
    System.out.flush();
    Runtime.getRuntime().halt(0);
  }

  static Long parseBytes(String value) {
    try {
      return JavaUtils.byteStringAsBytes(value);
    } catch (IllegalArgumentException error) {
      return null;
    }
  }
}
