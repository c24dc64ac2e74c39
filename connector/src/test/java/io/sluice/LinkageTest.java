package io.sluice;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassVisitor;
import org.apache.xbean.asm9.Handle;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import org.apache.xbean.asm9.Type;
import org.junit.jupiter.api.Test;

/** One jar serves every supported Spark, so all that it calls must exist in the one at hand. */
class LinkageTest {
  @Test
  void everyCallAndFieldLinks() throws IOException {
    Set<String> missing = new TreeSet<>();
    JavaClasses classes = ProductClasses.ALL;
    assertThat(classes).hasSizeGreaterThan(500);
    for (JavaClass type : classes) {
      try (InputStream bytes = type.getSource().orElseThrow().getUri().toURL().openStream()) {
        new ClassReader(bytes).accept(new Members(missing), 0);
      }
    }
    assertThat(missing).isEmpty();
  }

  private static final class Members extends ClassVisitor {
    private final Set<String> missing;

    Members(Set<String> missing) {
      super(Opcodes.ASM9);
      this.missing = missing;
    }

    @Override
    public MethodVisitor visitMethod(
        int access, String own, String type, String generic, String[] thrown) {
      return new MethodVisitor(Opcodes.ASM9) {
        @Override
        public void visitMethodInsn(
            int code, String owner, String name, String descriptor, boolean isInterface) {
          check(owner, name, descriptor, isInterface);
        }

        @Override
        public void visitFieldInsn(int code, String owner, String name, String descriptor) {
          check(owner, name, descriptor, null);
        }

        @Override
        public void visitInvokeDynamicInsn(
            String name, String descriptor, Handle factory, Object... arguments) {
          for (Object argument : arguments) {
            if (argument instanceof Handle handle) {
              check(handle.getOwner(), handle.getName(), handle.getDesc(), handle.isInterface());
            }
          }
        }
      };
    }

    private void check(String owner, String name, String descriptor, Boolean isInterface) {
      try {
        if (owner.matches("(org/apache|io/delta|scala|com/fasterxml)/.*")) {
          Class<?> type =
              Class.forName(owner.replace('/', '.'), false, getClass().getClassLoader());
          if ((isInterface != null && type.isInterface() != isInterface)
              || signatures(type, name).noneMatch(descriptor::equals)) {
            missing.add(owner + "." + name + descriptor);
          }
        }
      } catch (ClassNotFoundException gone) {
        missing.add(owner);
      }
    }

    private static Stream<String> signatures(Class<?> type, String name) {
      if (name.equals("<init>")) {
        return Arrays.stream(type.getDeclaredConstructors()).map(Type::getConstructorDescriptor);
      }
      return Stream.of(
              Arrays.stream(type.getDeclaredMethods())
                  .filter(method -> method.getName().equals(name))
                  .map(Type::getMethodDescriptor),
              Arrays.stream(type.getDeclaredFields())
                  .filter(field -> field.getName().equals(name))
                  .map(field -> Type.getDescriptor(field.getType())),
              Stream.<Class<?>>concat(
                      Stream.ofNullable(type.isInterface() ? Object.class : type.getSuperclass()),
                      Arrays.stream(type.getInterfaces()))
                  .flatMap(parent -> signatures(parent, name)))
          .flatMap(Function.identity());
    }
  }
}
