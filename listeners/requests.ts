import {
  answerByButton,
  answerByForm,
  checkAnswerForm,
  openAnswerForm,
  readWholeRequest,
} from "../src/requests/answer.ts";
import { askAboutRequest, openRequestQuestion } from "../src/requests/ask.ts";
import {
  askButton,
  askForm,
  questionControls,
  readRequestButton,
  requestControls,
} from "../src/requests/controls.ts";
import * as budgets from "../src/requests/set-budget.ts";
import type { Router } from "./router.ts";

export function listenForRequests(on: Router): void {
  on.control(budgets.budgetButton, budgets.openBudgetForm);
  on.control(budgets.budgetForm, budgets.applyBudget, budgets.checkBudget);
  for (const { button, formButton, form } of [requestControls, questionControls]) {
    on.control(button, answerByButton);
    on.control(formButton, openAnswerForm);
    on.control(form, answerByForm, checkAnswerForm);
  }
  on.control(askButton, openRequestQuestion);
  on.control(askForm, askAboutRequest);
  on.control(readRequestButton, readWholeRequest);
}
