package io.sluice.catalyst;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import org.apache.commons.lang3.SerializationUtils;

/**
 * Values on their way between the driver and its tasks. They travel as bytes of Java's
 * serialization, because the application may use Kryo, which cannot build records.
 */
public final class Serialized {
  private Serialized() {}

  public static byte[] bytesOf(Serializable value) {
    return SerializationUtils.serialize(value);
  }

  /** Read here and not by a library, whose class loader would not see a jar given by --jars. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  public static <T> T valueIn(byte[] bytes) {
    try (ObjectInputStream stream = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
      return (T) stream.readObject();
    } catch (IOException | ClassNotFoundException unreadable) {
      throw new IllegalStateException("A message of a task cannot be read", unreadable);
    }
  }
}
