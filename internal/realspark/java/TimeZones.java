import java.time.ZoneId;
import java.util.*;

/** Prints the time zone IDs that Spark accepts by name, one on a line. */
public class TimeZones {
  public static void main(String[] args) {
    Set<String> zones = new TreeSet<>(ZoneId.getAvailableZoneIds());
    zones.addAll(ZoneId.SHORT_IDS.keySet());
    zones.forEach(System.out::println);
  }
}
