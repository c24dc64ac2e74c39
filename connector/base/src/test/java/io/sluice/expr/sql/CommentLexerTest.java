package io.sluice.expr.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class CommentLexerTest {
  @Test
  @Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void deepCommentsAreMeasuredAtOnce() {
    String sql = "SELECT * FROM t " + "/* ".repeat(100_000);

    assertThat(SqlMask.depthOf(sql)).isEqualTo(100_000);
    assertThat(SqlMask.codeOf(sql)).isEqualTo("SELECT * FROM t");
    assertThat(SqlTables.in(sql)).extracting(SqlTables.Mention::name).containsExactly(List.of("t"));
  }

  @Test
  void stringsNamesAndLineCommentsOpenNoComment() {
    String sql = "SELECT 'in/*.csv', r'in/*', \"in/*\" FROM csv.`in/*` /* a */ /* b */ -- /* /*\n";

    assertThat(SqlLexer.commentDepthOf(sql.repeat(300))).isEqualTo(1);
  }

  @Test
  void tokensAreThoseOfSparksOwnLexer() {
    List<String> pieces = List.of("/*", "*/", "/", "*", "+", "'", "`", "A", " ", "--", "\n");
    Random random = new Random(1);

    for (int round = 0; round < 2_000; round++) {
      String sql =
          random.ints(10, 0, pieces.size()).mapToObj(pieces::get).collect(Collectors.joining());

      assertThat(tokensOf(new CommentLexer(sql)))
          .as(sql)
          .isEqualTo(tokensOf(new SqlBaseLexer(CharStreams.fromString(sql))));
    }
  }

  private static List<Object> tokensOf(SqlBaseLexer lexer) {
    List<Object> tokens = new ArrayList<>();
    for (Token token : lexer.getAllTokens()) {
      tokens.add(List.of(token.getType(), token.getChannel(), token.getText()));
    }
    tokens.add(lexer.has_unclosed_bracketed_comment);
    return tokens;
  }
}
