package io.sluice.error;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CredentialsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          s3a://ada:hun/ter2@bucket/key | s3a://ada:***@bucket/key
          jdbc:postgresql://h:5432/db?user=a@b&password=hunter2&ssl=true | jdbc:postgresql://h:5432/db?user=a@b&password=***&ssl=true
          jdbc:postgresql://h/db?sslpassword=hun@ter2 failed | jdbc:postgresql://h/db?sslpassword=*** failed
          jdbc:sqlserver://h:1433;user=a@b;Password={hun;t}}er 2};encrypt=true | jdbc:sqlserver://h:1433;user=a@b;Password=***;encrypt=true
          jdbc:oracle:thin:ada/hunter2@//h:1521/db | jdbc:oracle:thin:ada/***@//h:1521/db
          M required username="ada" password="hun \\"ter; 2"; | M required username="ada" password=***;
          M required clientSecret = 'hun ter2'; | M required clientSecret = ***;
          {"jaas": "M required password=\\"hun ter2\\";"} | {"jaas": "M required password=***;"}
          password authentication failed for kafka://h:9092/topic | password authentication failed for kafka://h:9092/topic
          """)
  void passwordIsHiddenAndTheRestIsKept(String text, String shown) {
    assertThat(Credentials.hide(text)).isEqualTo(shown);
  }
}
