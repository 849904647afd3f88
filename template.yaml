AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Posted ERP documents to XRechnung and ZUGFeRD, validated, archived, and mailed exactly once.

Parameters:
  TimeZone:
    Type: String
    Default: Europe/Berlin
    Description: The zone of the working day, Monday to Friday from 08:00 to 18:00.
  RetentionMode:
    Type: String
    Default: GOVERNANCE
    AllowedValues: [GOVERNANCE, COMPLIANCE]
    Description: The Object Lock mode of released files. Nobody can shorten or lift COMPLIANCE.
  RedirectMailTo:
    Type: String
    Default: ""
    Description: For a trial, the one address that gets all mail. Such documents end as Generated.
  Operators:
    Type: String
    Default: ""
    Description: The ARNs of the IAM roles and users that may act through the admin URL, separated by commas.

Globals:
  Function:
    Runtime: python3.13
    Architectures: [arm64]
    Handler: handler.handler
    Timeout: 180  # each queue's visibility timeout is six times this
    Layers: [!Ref Layer]
    Environment:
      Variables:
        STACK_NAME: !Ref AWS::StackName
        TIME_ZONE: !Ref TimeZone
        RETENTION_MODE: !Ref RetentionMode
        REDIRECT_MAIL_TO: !Ref RedirectMailTo
        OPERATORS: !Ref Operators
        TABLE: !Ref Table
        ARCHIVE_BUCKET: !Ref ArchiveBucket
        INBOX_BUCKET: !Ref InboxBucket
        BOOKKEEPER_TOPIC: !Ref BookkeeperTopic
        SES_CONFIGURATION_SET: !Ref MailConfiguration
        QUEUE_INGRESS: !Ref IngressQueue
        QUEUE_SWEEP: !Ref SweepQueue
        QUEUE_FEEDBACK: !Ref FeedbackQueue
        QUEUE_SOURCE: !Ref SourceDataQueue
        QUEUE_BUSINESS: !Ref BusinessValidationQueue
        QUEUE_MODEL: !Ref InvoiceModelQueue
        QUEUE_PERSIST: !Ref PersistQueue
        QUEUE_GENERATE: !Ref GenerateQueue
        QUEUE_VALIDATE: !Ref ValidateQueue
        QUEUE_SEND: !Ref SendQueue
        QUEUE_INGRESS_DEAD_LETTERS: !Ref IngressDeadLetters
        QUEUE_STAGE_DEAD_LETTERS: !Ref StageDeadLetters
        QUEUE_FEEDBACK_DEAD_LETTERS: !Ref FeedbackDeadLetters

Resources:
  Layer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: build/layer

  Table:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: shard, AttributeType: S}
        - {AttributeName: due_shard, AttributeType: S}
        - {AttributeName: due_at, AttributeType: S}
        - {AttributeName: shelf_shard, AttributeType: S}
        - {AttributeName: since, AttributeType: S}
        - {AttributeName: number_key, AttributeType: S}
        - {AttributeName: partner_name_key, AttributeType: S}
        - {AttributeName: partner_number_key, AttributeType: S}
      GlobalSecondaryIndexes:
        - IndexName: due
          KeySchema: [{AttributeName: due_shard, KeyType: HASH}, {AttributeName: due_at, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: by_shelf
          KeySchema: [{AttributeName: shelf_shard, KeyType: HASH}, {AttributeName: since, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [shelf, reason, company, type]}
        - IndexName: by_time
          KeySchema: [{AttributeName: shard, KeyType: HASH}, {AttributeName: since, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [shelf, reason, company, type]}
        - IndexName: by_number
          KeySchema: [{AttributeName: shard, KeyType: HASH}, {AttributeName: number_key, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [company, type]}
        - IndexName: by_partner_name
          KeySchema: [{AttributeName: shard, KeyType: HASH}, {AttributeName: partner_name_key, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [company, type]}
        - IndexName: by_partner_number
          KeySchema: [{AttributeName: shard, KeyType: HASH}, {AttributeName: partner_number_key, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [company, type]}

  ArchiveBucket:
    Type: AWS::S3::Bucket
    Properties:
      ObjectLockEnabled: true
      VersioningConfiguration: {Status: Enabled}

  InboxBucket:
    Type: AWS::S3::Bucket

  BookkeeperTopic:
    Type: AWS::SNS::Topic

  MailConfiguration:
    Type: AWS::SES::ConfigurationSet

  IngressDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 180
      MessageRetentionPeriod: 1209600
      ReceiveMessageWaitTimeSeconds: 1

  StageDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 180
      MessageRetentionPeriod: 1209600
      ReceiveMessageWaitTimeSeconds: 1

  FeedbackDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 180
      MessageRetentionPeriod: 1209600
      ReceiveMessageWaitTimeSeconds: 1

  IngressQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 1080
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt IngressDeadLetters.Arn, maxReceiveCount: 10}

  IntakeFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Takes events in, once each
      CodeUri: functions/intake
      MemorySize: 1024
      Events:
        Queue:
          Type: SQS
          Properties: {Queue: !GetAtt IngressQueue.Arn, BatchSize: 10, FunctionResponseTypes: [ReportBatchItemFailures]}

  SweepQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 1080
      MessageRetentionPeriod: 1800  # by then the next sweep has begun

  SweeperFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Hands due entries to their stage, and takes back stuck work
      CodeUri: functions/sweeper
      MemorySize: 1024
      Events:
        Queue:
          Type: SQS
          Properties: {Queue: !GetAtt SweepQueue.Arn, BatchSize: 1}
        WorkingDay:
          Type: ScheduleV2
          Properties:
            ScheduleExpression: cron(0,30 8-17 ? * MON-FRI *)
            ScheduleExpressionTimezone: !Ref TimeZone
        ClosingTime:
          Type: ScheduleV2
          Properties:
            ScheduleExpression: cron(0 18 ? * MON-FRI *)
            ScheduleExpressionTimezone: !Ref TimeZone

  SourceDataQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 1080
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt StageDeadLetters.Arn, maxReceiveCount: 25}

  SourceDataFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Stage 1, rules on the source data
      CodeUri: functions/source_data
      MemorySize: 1024
      Events:
        Queue:
          Type: SQS
          Properties: {Queue: !GetAtt SourceDataQueue.Arn, BatchSize: 10, FunctionResponseTypes: [ReportBatchItemFailures]}

  BusinessValidationQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 1080
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt StageDeadLetters.Arn, maxReceiveCount: 25}

  BusinessValidationFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Stage 2, business rules
      CodeUri: functions/business_validation
      MemorySize: 1024
      Events:
        Queue:
          Type: SQS
          Properties: {Queue: !GetAtt BusinessValidationQueue.Arn, BatchSize: 10, FunctionResponseTypes: [ReportBatchItemFailures]}

  InvoiceModelQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 1080
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt StageDeadLetters.Arn, maxReceiveCount: 25}

  InvoiceModelFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Stage 3, rules on the EN 16931 model
      CodeUri: functions/invoice_model
      MemorySize: 1024
      Events:
        Queue:
          Type: SQS
          Properties: {Queue: !GetAtt InvoiceModelQueue.Arn, BatchSize: 10, FunctionResponseTypes: [ReportBatchItemFailures]}

  PersistQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 1080
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt StageDeadLetters.Arn, maxReceiveCount: 25}

  PersistFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Stage 4, stores the immutable artifact
      CodeUri: functions/persist
      MemorySize: 1024
      Events:
        Queue:
          Type: SQS
          Properties: {Queue: !GetAtt PersistQueue.Arn, BatchSize: 10, FunctionResponseTypes: [ReportBatchItemFailures]}

  GenerateQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 1080
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt StageDeadLetters.Arn, maxReceiveCount: 25}

  GenerateFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Stage 5, writes XML and PDF
      CodeUri: functions/generate
      MemorySize: 1769
      Events:
        Queue:
          Type: SQS
          Properties: {Queue: !GetAtt GenerateQueue.Arn, BatchSize: 10, FunctionResponseTypes: [ReportBatchItemFailures]}

  ValidateQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 1080
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt StageDeadLetters.Arn, maxReceiveCount: 25}

  ValidateFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Stage 6, KoSIT's verdict
      CodeUri: functions/validate
      MemorySize: 1769
      Events:
        Queue:
          Type: SQS
          Properties: {Queue: !GetAtt ValidateQueue.Arn, BatchSize: 10, FunctionResponseTypes: [ReportBatchItemFailures]}

  SendQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 1080
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt StageDeadLetters.Arn, maxReceiveCount: 25}

  SendFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Stage 7, releases and mails
      CodeUri: functions/send
      MemorySize: 512
      Events:
        Queue:
          Type: SQS
          Properties: {Queue: !GetAtt SendQueue.Arn, BatchSize: 10, FunctionResponseTypes: [ReportBatchItemFailures]}

  FeedbackQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 1080
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt FeedbackDeadLetters.Arn, maxReceiveCount: 10}

  FeedbackFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Applies SES's events
      CodeUri: functions/feedback
      MemorySize: 512
      Events:
        Queue:
          Type: SQS
          Properties: {Queue: !GetAtt FeedbackQueue.Arn, BatchSize: 10, FunctionResponseTypes: [ReportBatchItemFailures]}

  AdminFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: The JSON API and the Document Status page
      CodeUri: functions/admin
      MemorySize: 1024
      FunctionUrlConfig: {AuthType: AWS_IAM}

Outputs:
  AdminUrl:
    Value: !GetAtt AdminFunctionUrl.FunctionUrl
  IngressQueueUrl:
    Value: !Ref IngressQueue
  InboxBucket:
    Value: !Ref InboxBucket
