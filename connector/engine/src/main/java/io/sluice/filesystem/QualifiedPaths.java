package io.sluice.filesystem;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.Path;

/** Compares qualified paths, however they are spelt. */
public final class QualifiedPaths {
  private static final Map<String, String> SCHEME_ALIASES =
      Map.of("s3a", "s3", "s3n", "s3", "abfss", "abfs", "wasbs", "wasb");

  private QualifiedPaths() {}

  public static boolean isSame(Path left, Path right) {
    return canonical(left).equals(canonical(right));
  }

  /** Whether the path is the folder, or lies somewhere inside it. */
  public static boolean isWithin(Path path, Path folder) {
    return canonical(path).startsWith(canonical(folder));
  }

  /** The names that lead from a folder to a path within it. */
  public static List<String> namesBelow(Path folder, Path path) {
    return List.of(StringUtils.split(canonical(path).substring(canonical(folder).length()), '/'));
  }

  /** Ends in a slash. A local path has its symbolic links resolved. */
  private static String canonical(Path path) {
    URI uri = path.toUri();
    String scheme = Objects.requireNonNullElse(uri.getScheme(), "file").toLowerCase(Locale.ROOT);
    String authority = Objects.requireNonNullElse(uri.getAuthority(), "").toLowerCase(Locale.ROOT);
    String text =
        scheme.equals("file")
            ? "file:" + realPath(uri.getPath())
            : SCHEME_ALIASES.getOrDefault(scheme, scheme) + "://" + authority + uri.getPath();
    return text.endsWith("/") ? text : text + "/";
  }

  private static String realPath(String path) {
    try {
      return new File(path).getCanonicalPath().replace(File.separatorChar, '/');
    } catch (IOException unresolvable) {
      return path;
    }
  }
}
