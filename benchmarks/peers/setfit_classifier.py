"""SetFit at its defaults. All pairs of a whole corpus would take days, so its steps are capped."""

from contest import Contest
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

STEPS = 200

contest = Contest()
model = SetFitModel.from_pretrained(contest.encoder)


def predict(rows: list[dict]) -> list:
    return list(map(str, model.predict([row["text"] for row in rows])))


arguments = TrainingArguments(
    str(contest.out), max_steps=STEPS, seed=0, save_strategy="no", report_to="none"
)
contest.start()
Trainer(model, arguments, Dataset.from_list(contest.train)).train()
contest.end_epoch(predict)
model.save_pretrained(contest.model)
contest.finish(predict)
