package io.sluice.catalyst;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.junit.jupiter.api.Test;

class PlansTest {
  @Test
  void onlyAFieldThatExistsCanBeChanged() {
    Filter filter = new Filter(Literal.TrueLiteral(), new OneRowRelation());

    assertThat(Plans.with(filter, Map.of("condition", Literal.FalseLiteral())))
        .isEqualTo(new Filter(Literal.FalseLiteral(), filter.child()));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Plans.with(filter, Map.of("predicate", Literal.FalseLiteral())))
        .withMessage("Filter has no field predicate, only [condition, child]");
  }
}
