package io.sluice.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.Credentials;
import java.util.List;
import org.junit.jupiter.api.Test;

class SecretSpellingsTest {
  @Test
  void hidesWhatIsLeftOfTheSecretAfterItsStartWasHidden() {
    for (String secret : List.of("ab;cd", "ab&cd", "ab cd", "abcd")) {
      String message = Credentials.hide("jdbc:x://db/shop?password=" + secret + "&ssl=true");
      assertThat(new Secrets(List.of(secret)).hide(message))
          .isEqualTo("jdbc:x://db/shop?password=***&ssl=true");
    }
  }

  @Test
  void hidesTheSecretInFiltersThatWerePushedDown() {
    assertThat(new Secrets(List.of("o'neil")).hide("token = 'o''neil'")).isEqualTo("token = '***'");
  }

  @Test
  void hidesPasswordsWithAtSignsUpToTheHost() {
    assertThat(Credentials.hide("jdbc:mysql://etl:p@ss@db/shop?user=a@b"))
        .isEqualTo("jdbc:mysql://etl:***@db/shop?user=a@b");
  }

  @Test
  void aSecretThatAShortenedMessageCutsStaysHidden() {
    Secrets secrets = new Secrets(List.of("correct-horse-battery"));

    assertThat(secrets.hide("Cannot cast 'correct-ho... near ...se-battery' in correct order"))
        .isEqualTo("Cannot cast '***... near ...***' in correct order");
  }
}
