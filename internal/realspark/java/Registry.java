import java.lang.invoke.SerializedLambda;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.*;
import java.util.regex.*;

/**
 * Prints what one release knows about its settings, as tab-separated rows. Facts only, no documentation text.
 *
 *   entry KEY TYPE UNIT VALID DEFAULT SINCE
 *   literal KEY
 *   deprecated KEY SINCE REPLACEMENT
 *   alias KEY SINCE REPLACEMENT     an older name that takes the same values
 *   removed KEY SINCE ONLY_VALUE
 */
public class Registry {
  public static void main(String[] args) throws Exception {
    Set<String> literals = new TreeSet<>();
    for (Map.Entry<String, Object> named : Reflect.loadRegistry(literals).entrySet()) printEntry(named.getKey(), named.getValue());
    for (String literal : literals) printRow("literal", literal);

    Object conf = Reflect.getScalaObject("SparkConf"), sql = Reflect.getScalaObject("sql.internal.SQLConf");
    for (Object old : listMapValues(conf, "deprecatedConfigs")) printDeprecated(old, "deprecationMessage");
    for (Object old : listMapValues(sql, "deprecatedSQLConfigs")) printDeprecated(old, "comment");
    for (Object pair : listMapValues(conf, "allAlternatives")) {
      Object old = Reflect.callMethod(pair, "_2");
      String kind = Reflect.getField(old, "translation") == null ? "alias" : "deprecated";
      printRow(kind, Reflect.getField(old, "key"), Reflect.getField(old, "version"), Reflect.callMethod(pair, "_1"));
    }
    for (Object old : listMapValues(sql, "removedSQLConfigs")) {
      printRow("removed", Reflect.getField(old, "key"), Reflect.getField(old, "version"), Reflect.getField(old, "defaultValue"));
    }
    System.out.flush();
    Runtime.getRuntime().halt(0);
  }

  static void printEntry(String key, Object entry) throws Exception {
    Object base = entry;
    while (Reflect.getField(base, "fallback") != null) base = Reflect.getField(base, "fallback");
    EntryType entryType = new EntryType();
    entryType.inspectPart(Reflect.getField(base, "valueConverter"));
    String type = entryType.type, valid = "";
    if (entryType.list) {
      type = type.equals("long") ? "longs" : "list";
    } else if (type.matches("string|enum|regex")) {
      valid = String.join("|", entryType.allowed);
      type = valid.isEmpty() ? "text" : ignoresCase(base, entryType.allowed) ? "word" : "exact";
    } else if (!type.equals("boolean")) {
      valid = entryType.allowed.isEmpty() ? Ranges.findRanges(base, type) : String.join("|", entryType.allowed);
    }
    String since = Objects.toString(Reflect.getField(entry, "version"), "");
    printRow("entry", key, type.replace("bytes", "size"), entryType.unit, valid, getStaticDefault(base), since);
    for (Object alias : toList(Reflect.getField(entry, "alternatives"))) printRow("alias", alias, "", key);
  }

  /** The default, unless it is computed, is an address or depends on where the probe runs. */
  static String getStaticDefault(Object entry) throws Exception {
    if (entry.getClass().getSimpleName().matches("Optional.*|.*Function")) return "";
    String value = Objects.toString(Reflect.callMethod(entry, "defaultValueString"), "");
    boolean local = value.contains(System.getProperty("user.dir")) || value.equals(System.getenv("SPARK_LOCAL_HOSTNAME"));
    return local || value.contains("://") || !value.matches("[ -~]*") ? "" : value;
  }

  static boolean ignoresCase(Object entry, Set<String> allowed) throws Exception {
    String word = allowed.iterator().next();
    return Reflect.convertValue(entry, word.toLowerCase(Locale.ROOT)) != null && Reflect.convertValue(entry, word.toUpperCase(Locale.ROOT)) != null;
  }

  static void printDeprecated(Object old, String adviceField) throws Exception {
    Matcher advice = Pattern.compile("[Uu]se '?(spark(\\.\\w+)+)").matcher((String) Reflect.getField(old, adviceField));
    printRow("deprecated", Reflect.getField(old, "key"), Reflect.getField(old, "version"), advice.find() ? advice.group(1) : "");
  }

  /** An entry has no field for its type: that is in the names and captures of its converter's closures. */
  static class EntryType {
    static final Pattern BUILDER = Pattern.compile("\\$(int|long|double|boolean|string|time|bytes|regex|enum)Conf\\$");
    String type, unit = "";
    boolean list;
    final Set<String> allowed = new TreeSet<>();

    void inspectPart(Object part) throws Exception {
      if (part instanceof Enum) {
        unit = ((Enum<?>) part).name();
      } else if (part instanceof scala.collection.Set) {
        for (Object value : toList(part)) allowed.add(value.toString());
      } else if (part instanceof scala.Enumeration) {
        inspectPart(Reflect.callMethod(part, "values"));
      } else if (part instanceof Class && ((Class<?>) part).isEnum()) {
        for (Object value : ((Class<?>) part).getEnumConstants()) allowed.add(value.toString());
      } else if (part != null && part.getClass().getName().endsWith(".TypedConfigBuilder")) {
        inspectPart(Reflect.getField(part, "converter"));
      } else if (part instanceof scala.Function1) {
        inspectClosure(part);
      }
    }

    void inspectClosure(Object closure) throws Exception {
      String name = closure.getClass().getName();
      List<Object> captured = new ArrayList<>();
      if (name.contains("$$Lambda")) {
        Method serialize = closure.getClass().getDeclaredMethod("writeReplace");
        serialize.setAccessible(true);
        SerializedLambda lambda = (SerializedLambda) serialize.invoke(closure);
        name = lambda.getImplMethodName();
        for (int i = 0; i < lambda.getCapturedArgCount(); i++) captured.add(lambda.getCapturedArg(i));
      } else {
        for (Field field : closure.getClass().getDeclaredFields()) captured.add(Reflect.getField(closure, field.getName()));
      }
      Matcher builder = BUILDER.matcher(name);
      if (builder.find()) type = builder.group(1);
      list |= name.contains("$toSequence$");
      for (Object part : captured) inspectPart(part);
    }
  }

  /** Finds the numbers that an entry accepts, such as "-1|1..", by trying many and bisecting wherever the result changes. */
  static class Ranges {
    static final int MAX_RANGE_COUNT = 3;

    static String findRanges(Object entry, String type) throws Exception {
      // Doubles are searched by their bits, which are in the same order.
      LongFunction<String> formatNumber = type.equals("double")
          ? bits -> Double.toString(Math.copySign(Double.longBitsToDouble(Math.abs(bits)), bits))
          : Long::toString;
      TreeSet<Long> points = listSamplePoints(type);
      List<String> bounds = new ArrayList<>();
      long previous = points.first();
      boolean inside = Reflect.convertValue(entry, formatNumber.apply(previous)) != null;
      if (inside) bounds.add("");
      for (long point : points) {
        if (inside != (Reflect.convertValue(entry, formatNumber.apply(point)) != null)) {
          long low = previous, high = point;
          while (high - low > 1) {
            long middle = low + (high - low) / 2;
            if (inside == (Reflect.convertValue(entry, formatNumber.apply(middle)) != null)) low = middle; else high = middle;
          }
          bounds.add(formatNumber.apply(inside ? low : high));
          inside = !inside;
        }
        previous = point;
      }
      if (inside) bounds.add("");
      // Many ranges mean a rule such as "a power of two", of which only the ends are kept.
      if (bounds.size() > 2 * MAX_RANGE_COUNT) bounds = Arrays.asList(bounds.get(0), bounds.get(bounds.size() - 1));
      StringJoiner ranges = new StringJoiner("|");
      for (int i = 0; i < bounds.size(); i += 2) {
        String low = bounds.get(i), high = bounds.get(i + 1);
        ranges.add(low.equals(high) && !low.isEmpty() ? low : low + ".." + high);
      }
      return ranges.toString().equals("..") ? "" : ranges.toString();
    }

    static TreeSet<Long> listSamplePoints(String type) {
      TreeSet<Long> points = new TreeSet<>();
      LongConsumer add = point -> { points.add(point); points.add(-point); };
      if (type.equals("double")) {
        for (double point : new double[] {0, Double.MIN_VALUE, 0.01, 0.5, 1, 2, 100, 1e9, Double.POSITIVE_INFINITY}) {
          add.accept(Double.doubleToLongBits(point));
        }
        return points;
      }
      long largest = type.equals("int") ? Integer.MAX_VALUE : Long.MAX_VALUE;
      for (long point = 0; point <= 32; point++) add.accept(point);
      for (long point = largest; point > 32; point /= 2) {
        add.accept(point);
        add.accept(point / 2 + 1);
      }
      return points;
    }
  }

  static List<Object> listMapValues(Object owner, String mapField) throws Exception {
    Object map = Reflect.getField(owner, mapField);
    return toList(map == null ? null : Reflect.callMethod(map, "values"));
  }

  static List<Object> toList(Object collection) throws Exception {
    List<Object> items = new ArrayList<>();
    if (collection == null) return items;
    for (scala.collection.Iterator<?> i = (scala.collection.Iterator<?>) Reflect.callMethod(collection, "iterator"); i.hasNext(); ) items.add(i.next());
    return items;
  }

  static void printRow(Object... cells) {
    StringJoiner row = new StringJoiner("\t");
    for (Object cell : cells) row.add(cell.toString());
    System.out.println(row);
  }
}
