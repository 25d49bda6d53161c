/** Reflection that lets one probe run on every release. It is appended to a probe, so it has no imports. */
class Reflect {
  /** The instance of a Scala object. */
  static Object getScalaObject(String name) throws Exception {
    return Class.forName("org.apache.spark." + name + "$").getField("MODULE$").get(null);
  }

  static Object callMethod(Object target, String name) throws Exception {
    java.lang.reflect.Method method = target.getClass().getMethod(name);
    method.setAccessible(true);
    return method.invoke(target);
  }

  /** A field's value, or null if this release has no such field. */
  static Object getField(Object target, String name) throws Exception {
    for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
      for (java.lang.reflect.Field field : type.getDeclaredFields()) {
        if (field.getName().equals(name) || field.getName().endsWith("$$" + name)) {
          field.setAccessible(true);
          return field.get(target);
        }
      }
    }
    return null;
  }

  /** Every config entry that the jars declare. Adds each "spark." string in their classes to literals. */
  @SuppressWarnings("unchecked")
  static java.util.Map<String, Object> loadRegistry(java.util.Set<String> literals) throws Exception {
    java.util.regex.Pattern key = java.util.regex.Pattern.compile("spark(\\.[A-Za-z0-9_-]+)+");
    java.io.File[] jars = new java.io.File(System.getenv("SPARK_HOME"), "jars").listFiles((dir, name) -> name.startsWith("spark-"));
    java.util.Arrays.sort(jars);
    for (java.io.File jar : jars) {
      try (java.util.zip.ZipFile zip = new java.util.zip.ZipFile(jar)) {
        for (java.util.zip.ZipEntry entry : java.util.Collections.list(zip.entries())) {
          String name = entry.getName();
          if (!name.startsWith("org/apache/spark/") || !name.endsWith(".class")) continue;
          java.util.List<String> strings = readConstantStrings(zip.getInputStream(entry));
          for (String text : strings) if (text.startsWith("spark.") && key.matcher(text).matches()) literals.add(text);
          if (name.endsWith("$.class") && strings.contains("org/apache/spark/internal/config/ConfigBuilder")) {
            Class.forName(name.substring(0, name.length() - ".class".length()).replace('/', '.'));
          }
        }
      }
    }
    return new java.util.TreeMap<>((java.util.Map<String, Object>) getField(getScalaObject("internal.config.ConfigEntry"), "knownConfigs"));
  }

  /** The value as the entry parses it, or null if it rejects the value. */
  @SuppressWarnings("unchecked")
  static Object convertValue(Object entry, String value) throws Exception {
    scala.Function1<String, Object> converter = (scala.Function1<String, Object>) getField(entry, "valueConverter");
    try {
      Object result = converter.apply(value);
      return result instanceof scala.Option ? ((scala.Option<?>) result).get() : result;
    } catch (Exception | AssertionError error) {
      return null;
    }
  }

  private static java.util.List<String> readConstantStrings(java.io.InputStream classFile) throws java.io.IOException {
    try (java.io.DataInputStream in = new java.io.DataInputStream(new java.io.BufferedInputStream(classFile))) {
      in.readLong();
      java.util.List<String> strings = new java.util.ArrayList<>();
      for (int i = 1, count = in.readUnsignedShort(); i < count; i++) {
        int tag = in.readByte();
        if (tag == 1) {
          strings.add(in.readUTF());
        } else if (tag == 5 || tag == 6) {
          in.readLong();
          i++; // A long or a double takes two slots.
        } else {
          in.readFully(new byte[tag == 15 ? 3 : tag == 7 || tag == 8 || tag == 16 || tag >= 19 ? 2 : 4]);
        }
      }
      return strings;
    }
  }
}
